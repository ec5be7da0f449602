# From the repository's root: docker build -f deploy/Dockerfile -t foretick .
FROM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -ldflags=-s -o /out/foretick ./cmd/foretick

FROM scratch
COPY --from=build /out/foretick /foretick
# A number, which Kubernetes can check against runAsNonRoot.
USER 65532:65532
# No shell comes between, so SIGTERM reaches the server and starts its drain.
ENTRYPOINT ["/foretick"]
