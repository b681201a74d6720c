apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: keymill-to-servers
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: keymill
  policyTypes: [Egress]
  egress:
    - to:
        - podSelector:
            matchLabels:
              app.kubernetes.io/part-of: keymill
      ports:
        - port: 4222
        - port: 9000
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: keymill-servers
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: keymill
    matchExpressions:
      - {key: app.kubernetes.io/name, operator: In, values: [nats, minio]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: keymill
      ports:
        - port: 4222
        - port: 9000
