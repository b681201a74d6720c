# Narrow this with a "to" for your servers, and change the ports if theirs differ.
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
    - ports:
        - port: 4222
        - port: 443
        - port: 9000
    # The agent of EKS Pod Identity. Remove this elsewhere.
    - to:
        - ipBlock: {cidr: 169.254.170.23/32}
      ports:
        - port: 80
