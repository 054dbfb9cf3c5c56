# Three NATS servers, two nodes and a projection service. See docs/operating.md.
name: minutebook

# No port of NATS is published: whoever can log in to it can read every book.
x-nats: &nats
  build: { context: ., target: nats }
  command: ["--config", "/etc/nats/minutebook.conf"]
  configs:
    - { source: nats, target: /etc/nats/minutebook.conf }
  # The full check can fail for minutes after a restart, over a stream that is only idle.
  healthcheck:
    test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://127.0.0.1:8222/healthz?js-server-only=true"]
    interval: 5s
    timeout: 3s
    start_period: 60s
  cap_drop: [ALL]
  restart: unless-stopped

x-nats-environment: &nats-environment
  NATS_LISTEN: 0.0.0.0:4222
  NATS_MONITOR: 127.0.0.1:8222
  NATS_ROUTE_LISTEN: 0.0.0.0:6222
  NATS_ROUTES: >-
    ["nats://route:${NATS_PASSWORD}@nats-1:6222",
    "nats://route:${NATS_PASSWORD}@nats-2:6222",
    "nats://route:${NATS_PASSWORD}@nats-3:6222"]
  NATS_PASSWORD: '"${NATS_PASSWORD:?set it to a long random string of letters and digits}"'
  NATS_DATA: '"/data"'

# The image has the health check, which asks /readyz.
x-node: &node
  build: { context: ., target: node }
  depends_on:
    nats-1: { condition: service_healthy }
    nats-2: { condition: service_healthy }
    nats-3: { condition: service_healthy }
  stop_grace_period: 30s # to finish the requests under way, and hand over its leases
  cap_drop: [ALL]
  restart: unless-stopped

x-node-environment: &node-environment
  MINUTEBOOK_NATS_URL: nats://nats-1:4222,nats://nats-2:4222,nats://nats-3:4222
  MINUTEBOOK_NATS_USER: minutebook
  MINUTEBOOK_NATS_PASSWORD: ${NATS_PASSWORD}
  # Under another name, or a shell's own limited token would become unlimited at the next `up`.
  MINUTEBOOK_TOKEN: ${MINUTEBOOK_ROOT_TOKEN:-}
  MINUTEBOOK_HOSTS: node-1,node-2,projections,${MINUTEBOOK_HOSTS:-}
  MINUTEBOOK_LOG_FORMAT: json

services:
  nats-1:
    <<: *nats
    environment: { <<: *nats-environment, NATS_NAME: nats-1 }
    volumes: ["nats-1:/data"]

  nats-2:
    <<: *nats
    environment: { <<: *nats-environment, NATS_NAME: nats-2 }
    volumes: ["nats-2:/data"]

  nats-3:
    <<: *nats
    environment: { <<: *nats-environment, NATS_NAME: nats-3 }
    volumes: ["nats-3:/data"]

  node-1:
    <<: *node
    environment: *node-environment
    ports: ["${MINUTEBOOK_BIND:-127.0.0.1}:7411:7411"]
    volumes: ["node-1:/data"]

  node-2:
    <<: *node
    environment: *node-environment
    ports: ["${MINUTEBOOK_BIND:-127.0.0.1}:7412:7411"]
    volumes: ["node-2:/data"]

  projections:
    <<: *node
    environment: { <<: *node-environment, MINUTEBOOK_WRITES: "off" }
    ports: ["${MINUTEBOOK_BIND:-127.0.0.1}:7413:7411"]
    volumes: ["projections:/data"]

configs:
  nats:
    file: ./deploy/nats-cluster.conf

volumes:
  nats-1:
  nats-2:
  nats-3:
  node-1:
  node-2:
  projections:
