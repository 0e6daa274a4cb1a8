# docker build --build-arg VERSION=v1.2.3 -t waybill .

FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETOS TARGETARCH VERSION=dev
RUN GOOS=$TARGETOS GOARCH=$TARGETARCH make build VERSION="$VERSION" && mkdir -p /writable/data /writable/tmp

FROM scratch
# The sender checks its receivers' certificates against these.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /src/LICENSE /
COPY --from=build /src/bin/waybill /usr/local/bin/
# A new volume takes its owner from the folder that it covers.
COPY --from=build --chown=65532:65532 /writable/ /
USER 65532:65532

# The default database is under the working folder. WAYBILL_DB is not set here, where it would beat a file of settings.
WORKDIR /data
VOLUME /data
ENV WAYBILL_LISTEN=:8470
EXPOSE 8470
ENTRYPOINT ["/usr/local/bin/waybill"]
CMD ["serve"]
