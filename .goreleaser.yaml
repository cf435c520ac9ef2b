version: 2
project_name: ecsaudit

builds:
  - main: ./cmd/ecsaudit
    env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }} -X main.commit={{ .FullCommit }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - CHANGELOG.md
      - action.yml
      - docs/*.md
      - docs/*.json
      - docs/*.png
      - docs/examples
      - policies/input.schema.json
      - testdata/states/README.md
      - testdata/states/checkout
      - testdata/states/shop

checksum:
  name_template: checksums.txt

changelog:
  disable: true

release:
  disable: true
