apiVersion: v1
kind: ServiceAccount
metadata:
  name: keymill
---
# There is no replicas field, so that applying again does not undo scaling.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: keymill-worker
spec:
  selector:
    matchLabels: &worker
      app.kubernetes.io/name: keymill
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels: *worker
    spec:
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: *worker
      containers:
        - name: keymill
          command: [worker]
          args: [--metrics=0.0.0.0:9090, --grace=20s]
          ports:
            - name: metrics
              containerPort: 9090
          # The limits set the number of threads, and the memory beyond which shards go to disk.
          resources:
            requests: {cpu: "2", memory: 2Gi, ephemeral-storage: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          startupProbe:
            httpGet: {path: /healthz, port: metrics}
            periodSeconds: 2
            failureThreshold: 30
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 10
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 10
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: keymill-worker
spec:
  maxUnavailable: 25%
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: keymill
      app.kubernetes.io/component: worker
