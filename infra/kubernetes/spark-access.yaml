# What a Spark driver needs to start its executors.
apiVersion: v1
kind: ServiceAccount
metadata: {name: relpipe}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: relpipe}
rules:
  - apiGroups: [""]
    resources: [pods, configmaps, services, persistentvolumeclaims]
    verbs: [create, get, list, watch, patch, delete, deletecollection]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: relpipe}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: relpipe}
subjects: [{kind: ServiceAccount, name: relpipe}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: relpipe-spark}
data:
  spark-defaults.conf: |
    spark.master                               k8s://https://kubernetes.default.svc
    spark.kubernetes.container.image           relpipe:latest
    spark.kubernetes.executor.podTemplateFile  /etc/spark/executor.yaml
    spark.executor.instances                   4
    spark.executor.resource.gpu.vendor         nvidia.com
  executor.yaml: |
    apiVersion: v1
    kind: Pod
    spec:
      containers:
        - name: executor
          envFrom: [{secretRef: {name: relpipe}}]
