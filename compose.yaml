# The site on SQLite, for this machine only. deploy/compose.*.yaml add Caddy and PostgreSQL: see docs/deploying.md.
name: recsite

services:
  recsite:
    build: .
    env_file:
      - path: .env
        required: false
    ports:
      # Docker's published ports bypass the host's firewall, and sign-up is open until RECSITE_URL is set.
      - 127.0.0.1:8000:8000
    volumes:
      - data:/data
    restart: unless-stopped
    # Reaps the children of a job that was killed.
    init: true
    # The site's own shutdown takes up to 10 seconds, which is when Docker would kill it.
    stop_grace_period: 15s
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true

volumes:
  data:
