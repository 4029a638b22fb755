# HOUSEFIT_API_KEY=... docker compose -f deploy/compose.yaml up --build
name: housefit
services:
  housefit:
    build: ..
    image: housefit:0.1.0
    environment:
      HOUSEFIT_API_KEY: ${HOUSEFIT_API_KEY:?set it to a long random text, such as from openssl rand -hex 32}
      HOUSEFIT_READ_KEY: ${HOUSEFIT_READ_KEY:-}
    ports:
      - 127.0.0.1:8000:8000 # The service speaks plain HTTP: publish it through a TLS proxy.
    volumes:
      - store:/data
    restart: unless-stopped
    init: true
    stop_grace_period: 60s
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]
volumes:
  store:
