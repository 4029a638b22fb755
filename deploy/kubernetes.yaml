# Stateless replicas on one bucket. Set the image and the bucket, and first create the secret:
#   kubectl create secret generic housefit --from-env-file=housefit.env
# with HOUSEFIT_API_KEY, AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY in that file.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: housefit
spec:
  replicas: 2
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: housefit }
  template:
    metadata:
      labels: { app.kubernetes.io/name: housefit }
    spec:
      # A Service named housefit would set HOUSEFIT_PORT to tcp://..., which is one of our settings.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        seccompProfile: { type: RuntimeDefault }
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: housefit }
      containers:
        - name: housefit
          image: registry.example.com/housefit:0.1.0
          env:
            - { name: HOUSEFIT_STORE, value: "s3://my-bucket/housefit" }
            - { name: AWS_REGION, value: us-east-1 }
          envFrom:
            - secretRef: { name: housefit }
          ports:
            - { name: http, containerPort: 8000 }
          startupProbe:
            httpGet: { path: /health, port: http }
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            httpGet: { path: /health, port: http }
            timeoutSeconds: 5
          readinessProbe:
            httpGet: { path: /ready, port: http }
            periodSeconds: 5
            timeoutSeconds: 5
          lifecycle:
            preStop:
              sleep: { seconds: 5 } # Keep serving until the Service has stopped sending requests.
          resources: # The limit leaves room to train on a million sales beside serving.
            requests: { cpu: "1", memory: 1Gi }
            limits: { memory: 4Gi }
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: uploads, mountPath: /tmp }
      volumes:
        - name: uploads
          emptyDir: { sizeLimit: 10Gi }
---
apiVersion: v1
kind: Service
metadata:
  name: housefit
spec:
  selector: { app.kubernetes.io/name: housefit }
  ports:
    - { name: http, port: 80, targetPort: http }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: housefit
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: housefit }
