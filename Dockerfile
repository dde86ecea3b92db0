FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION=dev
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w -X main.version=$VERSION" -o /image/partitioner ./cmd/partitioner \
 && mkdir -m 1777 /image/tmp

FROM scratch
COPY --from=build /image/ /
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
USER 65532:65532
EXPOSE 9464
ENTRYPOINT ["/partitioner"]
CMD ["run", "-c", "/etc/partitioner/partitioner.yaml"]
