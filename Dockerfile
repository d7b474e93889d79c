# The orchestrator. Agents run beside their GPUs, outside it. See docs/guides/operating.md.
FROM node:22-bookworm-slim AS build
WORKDIR /source
COPY package.json package-lock.json .npmrc ./
RUN npm ci --include=dev --ignore-scripts --no-audit --no-fund
COPY . .
RUN npm pack

FROM node:22-bookworm-slim
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /source/vklab-*.tgz /tmp/vklab.tgz
RUN npm install --global --no-audit --no-fund /tmp/vklab.tgz \
  && npm cache clean --force \
  && install -d -o node -g node -m 700 /var/lib/vklab

ENV VKLAB_DATA_DIR=/var/lib/vklab VKLAB_HOST=0.0.0.0 VKLAB_PORT=7420
USER node
WORKDIR /var/lib/vklab
VOLUME /var/lib/vklab
EXPOSE 7420
HEALTHCHECK --start-period=60s CMD ["node", "-e", \
  "fetch(`http://127.0.0.1:${process.env.VKLAB_PORT}/readyz`).then((it) => process.exit(it.ok ? 0 : 1))"]
ENTRYPOINT ["vklab"]
CMD ["serve"]
