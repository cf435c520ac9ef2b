TOOLS ?= $(HOME)/.cache/ecsaudit-tools
FUZZTIME ?= 2m

GOLANGCI_LINT := $(TOOLS)/golangci-lint-v2.16.0/golangci-lint
REGAL := $(TOOLS)/regal-v0.42.0/regal
ACTIONLINT := $(TOOLS)/actionlint-v1.7.12/actionlint

.PHONY: build demo test race cover lint generate bench fuzz

build: ## Compile the policies, and build bin/ecsaudit.
	go generate ./policies
	go build -trimpath -o bin/ ./cmd/ecsaudit

demo: build ## Audit a pull request, list what runs and explain a failure, with no AWS account.
	@printf '\n# 1. A pull request: what does it deploy, and will the tasks start?\n'
	bin/ecsaudit scan testdata/states/checkout/plan.json --offline; test $$? -eq 1
	@printf '\n# 2. What runs where? A snapshot takes the place of AWS.\n'
	bin/ecsaudit status testdata/states/shop --snapshot testdata/states/shop/snapshot.json
	@printf '\n# 3. Why did the last deployment of checkout fail?\n'
	bin/ecsaudit why checkout testdata/states/shop --snapshot testdata/states/shop/snapshot.json; test $$? -eq 1

# Many tests wait for a subprocess, so more run at once than a small machine has cores.
test: ## Run all tests. They need only Go, and no network.
	go test -parallel 4 $(TESTFLAGS) ./...

# The race detector makes a whole command many times slower, so of those tests it gets the ones that run every rule, account and retry.
race: ## Run every package's own tests with the race detector. It needs a C compiler.
	go test -race -timeout 30m $$(go list ./... | grep -v /cmd/)
	go test -race -timeout 30m ./cmd/ecsaudit -run '^Test(Scenarios_Findings|MultipleAccounts_|TransientFaults_)'

cover: ## Print each package's statement coverage by its own tests.
	go test -cover $$(go list ./... | grep -v /cmd/)

lint: $(GOLANGCI_LINT) $(REGAL) $(ACTIONLINT) ## Check the Go, the Rego and the example workflows.
	go vet ./...
	go mod tidy -diff
	$(GOLANGCI_LINT) run
	$(REGAL) lint policies docs/examples/policies
	$(ACTIONLINT) docs/examples/workflows/*.yml

generate: ## Compile the policies, and rewrite the schemas, the reference pages and the golden output.
	go generate ./policies
	go test ./docs -run Generated -update
	go test ./docs ./cmd/ecsaudit -update

bench: ## Time every command, input kind and format.
	go test ./cmd/ecsaudit -run '^$$' -bench . -benchtime 5x -timeout 30m

fuzz: ## Run each fuzz target for FUZZTIME.
	go test ./internal/arn -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./internal/image -fuzz FuzzParse -fuzztime $(FUZZTIME)
	go test ./scanner/internal/check/iam -fuzz FuzzEvaluate -fuzztime $(FUZZTIME)
	go test ./scanner/internal/input -fuzz FuzzBackend -fuzztime $(FUZZTIME)
	go test ./scanner/internal/input/format -fuzz FuzzRead -fuzztime $(FUZZTIME)
	go test ./scanner/internal/hcl -fuzz FuzzEvaluate -fuzztime $(FUZZTIME)
	go test ./scanner/internal/hcl/syntax -fuzz FuzzParseLazily -fuzztime $(FUZZTIME)
	go test ./scanner/internal/taskdef -fuzz FuzzParseContainers -fuzztime $(FUZZTIME)

$(GOLANGCI_LINT):
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(patsubst golangci-lint-%,%,$(notdir $(@D)))

$(REGAL):
	GOBIN=$(@D) go install github.com/open-policy-agent/regal@$(patsubst regal-%,%,$(notdir $(@D)))

$(ACTIONLINT):
	GOBIN=$(@D) go install github.com/rhysd/actionlint/cmd/actionlint@$(patsubst actionlint-%,%,$(notdir $(@D)))
