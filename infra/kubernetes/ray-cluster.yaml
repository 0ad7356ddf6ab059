# For the KubeRay operator. GPU workers start when a training job needs them, and stop when idle.
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: relpipe}
spec:
  rayVersion: 2.61.0
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2 # It reports the nodes that it is starting, which `train.device: auto` waits for.
    envFrom: [{secretRef: {name: relpipe}}]
  headGroupSpec:
    rayStartParams: {num-cpus: "0"}
    template:
      spec:
        containers:
          - name: ray
            image: relpipe:latest
            envFrom: [{secretRef: {name: relpipe}}]
            resources: {limits: {cpu: "4", memory: 16Gi}}
            volumeMounts: [{name: config, mountPath: /etc/relpipe}]
        volumes: [{name: config, configMap: {name: relpipe}}]
  workerGroupSpecs:
    - groupName: gpu
      minReplicas: 0
      maxReplicas: 4
      rayStartParams: {}
      template:
        spec:
          containers:
            - name: ray
              image: relpipe:latest
              envFrom: [{secretRef: {name: relpipe}}]
              env: # KubeRay gives its init container `env`, but not `envFrom`.
                - name: RAY_AUTH_TOKEN
                  valueFrom: {secretKeyRef: {name: relpipe, key: RAY_AUTH_TOKEN}}
              resources: {limits: {cpu: "8", memory: 32Gi, nvidia.com/gpu: "1"}}
