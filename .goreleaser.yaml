version: 2
project_name: recached

before:
  hooks:
    - mkdir -p .cache/completions
    - sh -c 'for shell in bash zsh fish; do go run . completion $shell > .cache/completions/recached.$shell || exit; done'

builds:
  - env: [CGO_ENABLED=0]
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: ["-s -w -X recached/cmd.version={{ .Version }}"]

archives:
  - format_overrides:
      - goos: windows
        formats: [zip]
    files:
      - README.md
      - docs/*
      - man/*.1
      - man/*.7
      - src: .cache/completions/*
        dst: completions
        strip_parent: true

nfpms:
  - formats: [deb]
    section: devel
    maintainer: The recached project
    description: Inspects and repairs the offline caches of Recached's SDKs
    suggests: [chromium]
    contents:
      - src: man/*.1
        dst: /usr/share/man/man1/
      - src: man/*.7
        dst: /usr/share/man/man7/
      - src: docs/*.md
        dst: /usr/share/doc/recached/
      - src: .cache/completions/recached.bash
        dst: /usr/share/bash-completion/completions/recached
      - src: .cache/completions/recached.zsh
        dst: /usr/share/zsh/vendor-completions/_recached
      - src: .cache/completions/recached.fish
        dst: /usr/share/fish/vendor_completions.d/recached.fish

snapshot:
  version_template: "{{ .Version }}+{{ .ShortCommit }}"

changelog:
  disable: true
