# Workers that share one crawl through PostgreSQL. See docs/deployment.md for the ConfigMap and the Secret.
apiVersion: batch/v1
kind: Job
metadata:
  name: spa-crawler
spec:
  parallelism: 3 # With no `completions`, the Job ends when its workers do.
  backoffLimit: 10
  podFailurePolicy:
    rules:
      - action: Ignore # An evicted worker is replaced.
        onPodConditions:
          - type: DisruptionTarget
      - action: FailJob # The rule set is wrong, and another attempt would not mend it.
        onExitCodes:
          operator: In
          values: [2]
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: worker
          image: spa-crawler:0.1.0 # Put your registry before the name.
          args:
            - crawl
            - /rules/shop.yaml # Its name tells its crawls and rows from those of other rule sets.
            - --state
            - postgresql://crawler@postgres/crawler
            - --crawl-id
            - $(CRAWL_ID)
            - --output
            - postgresql://crawler@postgres/crawler
            - --log-format
            - json
          env:
            - name: CRAWL_ID # The same for all pods of this Job, and new for the next Job.
              valueFrom:
                fieldRef:
                  fieldPath: metadata.labels['batch.kubernetes.io/controller-uid']
            - name: PGPASSWORD
              valueFrom:
                secretKeyRef:
                  name: spa-crawler
                  key: password
          resources:
            limits:
              cpu: "2"
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: rules
              mountPath: /rules
              readOnly: true
      volumes:
        - name: rules
          configMap:
            name: spa-crawler
