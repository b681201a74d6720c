# Nothing goes in or out of these pods but name lookups, and what other policies allow.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: keymill
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/part-of: keymill
  policyTypes: [Ingress, Egress]
  egress:
    - ports:
        - {port: 53, protocol: UDP}
        - {port: 53, protocol: TCP}
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: keymill-metrics
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: keymill
  policyTypes: [Ingress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              keymill/metrics: allowed
      ports:
        - port: 9090
