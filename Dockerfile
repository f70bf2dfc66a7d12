# The full image has the compiler that SQLite's module needs where no prebuilt one fits.
FROM node:24-bookworm AS build
WORKDIR /spine
COPY . .
RUN npm ci && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
# tini reaps the processes that stdio servers leave behind.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates tini \
  && rm -rf /var/lib/apt/lists/* \
  && install --directory --owner=node --group=node --mode=700 /data \
  && ln -s /spine/dist/spine.js /usr/local/bin/spine
COPY --from=build /spine/package.json /spine/LICENSE /spine/
COPY --from=build /spine/examples /spine/examples
COPY --from=build /spine/node_modules /spine/node_modules
COPY --from=build /spine/dist /spine/dist

USER node
WORKDIR /home/node
ENV SPINE_HOME=/data
VOLUME /data
EXPOSE 7464
HEALTHCHECK CMD ["node", "-e", "fetch('http://127.0.0.1:7464/health').then((reply) => process.exit(reply.ok ? 0 : 1))"]
ENTRYPOINT ["tini", "--", "spine"]
CMD ["serve", "--host", "0.0.0.0"]
