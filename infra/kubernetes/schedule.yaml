# Every night, update the facts from new text and triples, then run `maintain`. Every Sunday, train.
# Create this config map and secret first. The secret holds the AWS_* variables and RAY_AUTH_TOKEN.
#   kubectl create configmap relpipe --from-file relpipe.yaml=conf/gpu.yaml
#   kubectl create secret generic relpipe --from-env-file secrets.env
apiVersion: batch/v1
kind: CronJob
metadata: {name: relpipe-nightly}
spec:
  schedule: 0 2 * * *
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      activeDeadlineSeconds: 82800 # A job that hangs would block every later one.
      backoffLimit: 2
      podFailurePolicy: # Exit code 2 means a bad config or input, so do not retry.
        rules: [{action: FailJob, onExitCodes: {operator: In, values: [2]}}]
      template:
        spec:
          serviceAccountName: relpipe
          restartPolicy: Never
          containers:
            - name: driver
              image: relpipe:latest
              args:
                - bash
                - -ec
                - |
                  for job in build_bags score; do
                    spark-submit --conf "spark.driver.host=$POD_IP" \
                      --conf "spark.kubernetes.driver.pod.name=$HOSTNAME" \
                      --conf "spark.kubernetes.namespace=$NAMESPACE" \
                      --driver-memory 8g "/opt/relpipe/jobs/$job.py" -c /etc/relpipe/relpipe.yaml
                  done
                  relpipe maintain -c /etc/relpipe/relpipe.yaml
              envFrom: [{secretRef: {name: relpipe}}]
              env:
                - {name: SPARK_CONF_DIR, value: /etc/spark}
                - {name: POD_IP, valueFrom: {fieldRef: {fieldPath: status.podIP}}}
                - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
              resources: {limits: {cpu: "4", memory: 16Gi}}
              volumeMounts:
                - {name: config, mountPath: /etc/relpipe}
                - {name: spark, mountPath: /etc/spark}
          volumes:
            - {name: config, configMap: {name: relpipe}}
            - {name: spark, configMap: {name: relpipe-spark}}
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: relpipe-weekly}
spec:
  schedule: 0 12 * * 0
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      activeDeadlineSeconds: 82800 # A job that hangs would block every later one.
      backoffLimit: 2
      template:
        spec:
          restartPolicy: Never
          containers:
            - name: submit
              image: relpipe:latest
              args: [ray, job, submit, --address, "http://relpipe-head-svc:8265", --,
                     python, /opt/relpipe/jobs/train.py, -c, /etc/relpipe/relpipe.yaml]
              envFrom: [{secretRef: {name: relpipe}}]
