# Needs the metrics server. It never goes to zero, since a job with no worker uses no CPU.
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: keymill-worker
spec:
  scaleTargetRef:
    apiVersion: apps/v1
    kind: Deployment
    name: keymill-worker
  minReplicas: 1
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target:
          type: Utilization
          averageUtilization: 60
  behavior:
    scaleDown:
      # In training, a worker that leaves makes another load its shards.
      policies:
        - {type: Percent, value: 25, periodSeconds: 60}
