# Adds Caddy to compose.yaml, to which the paths are relative. Caddy gets a certificate for RECSITE_URL.
services:
  recsite:
    environment:
      RECSITE_TRUSTED_PROXIES: &caddy-address 10.231.47.2
    ports: !reset []
    networks:
      - proxy

  caddy:
    image: caddy:2
    environment:
      RECSITE_URL: ${RECSITE_URL:?set it in .env, for example to https://films.example.org}
      UPSTREAM_ADDRESS: recsite:8000
    ports:
      - 80:80
      - 443:443
      - 443:443/udp
    networks:
      proxy:
        ipv4_address: *caddy-address
    volumes:
      - ./deploy/Caddyfile:/etc/caddy/Caddyfile:ro
      - certificates:/data
    restart: unless-stopped
    cap_drop:
      - ALL
    cap_add:
      - NET_BIND_SERVICE
    security_opt:
      - no-new-privileges:true

networks:
  proxy:
    ipam:
      config:
        # Caddy's address is outside ip_range, so Docker assigns it to no other container.
        - subnet: 10.231.47.0/28
          ip_range: 10.231.47.8/29

volumes:
  certificates:
