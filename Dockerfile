FROM golang:1.27 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN CGO_ENABLED=0 go build -trimpath -ldflags "-s -w" -o /ecsaudit ./cmd/ecsaudit

FROM scratch
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /ecsaudit /ecsaudit
USER 65532:65532
WORKDIR /work
ENTRYPOINT ["/ecsaudit"]
