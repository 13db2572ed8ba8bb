# Workers that share one crawl through PostgreSQL. See docs/deployment.md.
name: spa-crawler

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: crawler
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password for the database}
    volumes:
      - state:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, since the server that first sets up the database listens only on its socket.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, crawler]
      interval: 2s
      retries: 30

  worker:
    build: ..
    image: spa-crawler
    command:
      - crawl
      - ${RULES:?name the rule set, such as shop.yaml}
      - --state
      - postgresql://crawler@postgres/crawler
      - --crawl-id
      - ${CRAWL_ID:?name the crawl, such as shop-1}
      - --output
      - ${OUTPUT:-out.jsonl}
      - --log-format
      - json
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - ${DATA:?give the full path of the folder that holds the rule set}:/data
    depends_on:
      postgres:
        condition: service_healthy
    restart: on-failure:3
    deploy:
      replicas: 3
      resources:
        limits:
          cpus: "2"
          memory: 2g

volumes:
  state:
