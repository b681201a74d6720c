apiVersion: batch/v1
kind: Job
metadata:
  name: any
spec:
  # A new pod finds the finished work and the checkpoints in the store.
  backoffLimit: 6
  podFailurePolicy:
    rules:
      # Preemption and eviction are no fault of the job's.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
      # No retry cures wrong usage (2), or too many bad documents (3).
      - action: FailJob
        onExitCodes:
          containerName: keymill
          operator: In
          values: [2, 3]
  template:
    metadata:
      labels:
        app.kubernetes.io/component: coordinator
    spec:
      restartPolicy: Never
      containers:
        - name: keymill
          command: [coordinator]
          env:
            - name: KEYMILL_METRICS
              value: 0.0.0.0:9090
            # After 'jobs cancel', the Job's next pod does no work, and exits with 2.
            - name: KEYMILL_JOB_OWNER
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
          ports:
            - name: metrics
              containerPort: 9090
