apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: foretick
spec:
  replicas: 2 # to start with; then the autoscaler sets it
  scheduling: Packed
  strategy:
    type: RollingUpdate
  # An update never deletes an Allocated server. This label has it finish its
  # matches, take no more, and shut down.
  allocationOverflow:
    labels:
      foretick/retiring: "true"
  template:
    metadata:
      labels:
        foretick/retiring: "false"
    spec:
      # The sidecar has 8080, 9357 and 9358 in the same pod.
      ports:
        - {name: udp, portPolicy: Dynamic, protocol: UDP, containerPort: 4000}
        - {name: http, portPolicy: Dynamic, protocol: TCP, containerPort: 4080}
        - {name: webtransport, portPolicy: Dynamic, protocol: UDP, containerPort: 4433}
      health:
        initialDelaySeconds: 10
        periodSeconds: 5
        failureThreshold: 3
      counters:
        rooms: {count: 0, capacity: 50} # as --max-rooms
      lists:
        expected: {capacity: 1000}
      eviction:
        safe: OnUpgrade
      template:
        spec:
          # Longer than --drain, or Kubernetes kills the matches that it waits for.
          terminationGracePeriodSeconds: 930
          containers:
            - name: foretick
              image: registry.example/foretick:1
              args:
                - serve
                - --agones
                - --listen=0.0.0.0:4000
                - --http=0.0.0.0:4080
                - --webtransport=0.0.0.0:4433
                - --origin=https://game.example
                - --metrics=0.0.0.0:9464
                - --log-format=json
                - --ticket-key=/keys/ticket.pub
                - --max-rooms=50
                - --room-players=10
                - --drain=15m
              ports:
                - {name: metrics, containerPort: 9464}
              # No limit on CPU: throttling makes ticks late.
              resources:
                requests: {cpu: "1", memory: 512Mi}
                limits: {memory: 512Mi}
              securityContext:
                runAsNonRoot: true
                readOnlyRootFilesystem: true
                allowPrivilegeEscalation: false
                capabilities: {drop: [ALL]}
              volumeMounts:
                - {name: ticket-keys, mountPath: /keys, readOnly: true}
          volumes:
            - name: ticket-keys
              configMap: {name: foretick-ticket-keys}
