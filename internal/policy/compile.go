package policy

import (
	"cmp"
	"encoding/json/v2"
	"fmt"
	"slices"
	"sync"

	"github.com/open-policy-agent/opa/v1/ast"

	"ecsaudit/policies"
)

// forbiddenBuiltins are the built-in functions that access the network or the environment. Random and clock functions are allowed, because the engine
// fixes the seed and the time.
var forbiddenBuiltins = []string{"http.send", "net.lookup_ip_addr", "opa.runtime", "json.match_schema", "json.verify_schema"}

// sandboxCapabilities returns the capabilities of a Rego without network, file or environment access.
var sandboxCapabilities = sync.OnceValue(func() *ast.Capabilities {
	capabilities := ast.CapabilitiesForThisVersion()
	capabilities.Builtins = slices.DeleteFunc(capabilities.Builtins, func(function *ast.Builtin) bool {
		return slices.Contains(forbiddenBuiltins, function.Name)
	})
	capabilities.AllowNet = []string{} // nil would allow every host
	return capabilities
})

// newCompiler returns a sandboxed compiler that checks every reference against the input's schema.
func newCompiler() (*ast.Compiler, error) {
	var schema any
	if err := json.Unmarshal(policies.InputSchema, &schema); err != nil {
		return nil, err
	}
	schemas := ast.NewSchemaSet()
	schemas.Put(ast.SchemaRootRef, schema)
	return ast.NewCompiler().WithCapabilities(sandboxCapabilities()).WithStrict(true).WithSchemas(schemas), nil
}

func indexModulesByFile(modules []*ast.Module) map[string]*ast.Module {
	namedItems := map[string]*ast.Module{}
	for i, module := range modules {
		namedItems[fmt.Sprintf("%d %s", i, module.Package.Location.File)] = module // a user's path can equal a built-in one
	}
	return namedItems
}

// compileStrictly compiles all parsed modules, because an invalid policy is an error even if it is disabled. It then infers the facts that the user's
// rules refer to.
func (c *Catalog) compileStrictly() (*ast.Compiler, error) {
	compiler, err := newCompiler()
	if err != nil {
		return nil, err
	}
	modules := c.modules()
	if compiler.Compile(indexModulesByFile(modules)); compiler.Failed() {
		return nil, fmt.Errorf("a policy does not compile: %w", compiler.Errors)
	}
	if err := cmp.Or(checkData(compiler), checkFields(modules)); err != nil {
		return nil, fmt.Errorf("a policy does not compile: %w", err)
	}
	for _, catalogRule := range c.rules {
		if catalogRule.module != nil {
			catalogRule.compiler, err = func() *ast.Compiler { return compiler }, cmp.Or(err, catalogRule.checkAtLiterals())
		}
		if catalogRule.Custom {
			catalogRule.inferFacts(compiler)
		}
	}
	return compiler, err
}

// modules lists the parsed modules.
func (c *Catalog) modules() []*ast.Module {
	modules := slices.Clone(c.helpers)
	for _, catalogRule := range c.rules {
		if catalogRule.module != nil {
			modules = append(modules, catalogRule.module)
		}
	}
	return modules
}
