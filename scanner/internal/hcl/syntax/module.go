package syntax

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/hashicorp/hcl/v2"

	"ecsaudit/internal/optional"
	"ecsaudit/internal/parallel"
	"ecsaudit/scanner/internal/resource"
)

// Module is the merged content of one directory.
type Module struct {
	// Resources is keyed by "TYPE.NAME" or "data.TYPE.NAME".
	Resources map[string]*Block
	Calls     map[string]*Block
	Variables map[string]*Block
	Outputs   map[string]*Block
	Locals    map[string]*hcl.Attribute
	Waivers   []*resource.Waiver
	Settings  Settings

	lazyParseError atomic.Pointer[error]
}

func newModule() *Module {
	return &Module{
		Resources: map[string]*Block{}, Calls: map[string]*Block{}, Variables: map[string]*Block{},
		Outputs: map[string]*Block{}, Locals: map[string]*hcl.Attribute{},
	}
}

// LazyParseError returns the first error of a block that was parsed on demand, or nil.
func (m *Module) LazyParseError() error { return optional.Value(m.lazyParseError.Load()) }

var moduleSchema = &hcl.BodySchema{Blocks: []hcl.BlockHeaderSchema{
	{Type: "resource", LabelNames: []string{"type", "name"}},
	{Type: "data", LabelNames: []string{"type", "name"}},
	{Type: "module", LabelNames: []string{"name"}},
	{Type: "variable", LabelNames: []string{"name"}},
	{Type: "output", LabelNames: []string{"name"}},
	{Type: "locals"},
	{Type: "terraform"},
	{Type: "provider", LabelNames: []string{"name"}},
}}

var configurationExtensions = []string{".tf", ".tofu", ".tf.json", ".tofu.json"}

// SelectFiles returns the configuration files among names, in merge order.
func SelectFiles(names []string) []string {
	var selected []string
	present := map[string]bool{}
	for _, name := range names {
		present[name] = true
	}
	for _, name := range names {
		stem, extension := splitExtension(name)
		isShadowed := strings.HasPrefix(extension, ".tf") && present[stem+strings.Replace(extension, ".tf", ".tofu", 1)]
		if extension != "" && !isShadowed && !strings.HasPrefix(name, ".") {
			selected = append(selected, name)
		}
	}
	slices.SortFunc(selected, func(a, b string) int { return cmp.Or(cmp.Compare(getMergeRank(a), getMergeRank(b)), cmp.Compare(a, b)) })
	return selected
}

func splitExtension(name string) (stem, extension string) {
	for _, extension := range configurationExtensions {
		if stem, ok := strings.CutSuffix(name, extension); ok {
			return stem, extension
		}
	}
	return name, ""
}

// getMergeRank returns 1 for an override file and 0 for any other.
func getMergeRank(name string) int {
	if stem, _ := splitExtension(name); stem == "override" || strings.HasSuffix(stem, "_override") {
		return 1
	}
	return 0
}

type parsedFile struct {
	blocks  hcl.Blocks
	waivers []*resource.Waiver
	err     error
}

// Load parses the files names of dir in parallel and merges them. names is a result of SelectFiles.
func Load(dir string, names []string, readFile func(name string) ([]byte, error)) (*Module, error) {
	module, files := newModule(), make([]parsedFile, len(names))
	parallel.ForEach(names, func(i int, name string) {
		text, err := readFile(name)
		if err != nil {
			files[i].err = err
			return
		}
		files[i] = module.parseFile(filepath.Join(dir, name), text)
	})
	for _, file := range files {
		if file.err != nil {
			return nil, file.err
		}
		first := 0 // blocks and waivers are both sorted by line
		for _, block := range file.blocks {
			merged := module.mergeBlock(block)
			for ; first < len(file.waivers) && file.waivers[first].Target <= findLastLine(block); first++ {
				if waiver := file.waivers[first]; merged != nil && waiver.Target >= block.DefRange.Start.Line {
					merged.Waivers = append(merged.Waivers, waiver)
				}
			}
		}
		module.Waivers = append(module.Waivers, file.waivers...)
	}
	return module, nil
}

func (m *Module) parseFile(path string, text []byte) parsedFile {
	blocks, ok := parseBlocksLazily(path, text, func(err error) { m.lazyParseError.CompareAndSwap(nil, &err) })
	if !ok {
		var err error
		if blocks, err = parseBlocks(path, text, hcl.InitialPos); err != nil {
			return parsedFile{err: err}
		}
	}
	return parsedFile{blocks: blocks, waivers: FindWaivers(path, text)}
}

func parseBlocks(path string, text []byte, start hcl.Pos) (hcl.Blocks, error) {
	body, err := parseBodyAt(path, text, start)
	if err != nil {
		return nil, err
	}
	content, _, diagnostics := body.PartialContent(moduleSchema)
	if diagnostics.HasErrors() {
		return nil, newParseError(path, diagnostics)
	}
	return content.Blocks, nil
}

// mergeBlock adds block to the module and returns the merged Block, or nil for a locals, terraform or provider block.
func (m *Module) mergeBlock(block *hcl.Block) *Block {
	name := strings.Join(block.Labels, ".")
	blocks := m.Resources
	switch block.Type {
	case "locals":
		attributes, _ := block.Body.JustAttributes() // returns the attributes even if a nested block is an error
		maps.Copy(m.Locals, attributes)
		return nil
	case "terraform":
		m.Settings.mergeTerraformBlock(block.Body)
		return nil
	case "provider":
		m.Settings.HasProvider = true
		return nil
	case "data":
		name = "data." + name
	case "module":
		blocks = m.Calls
	case "variable":
		blocks = m.Variables
	case "output":
		blocks = m.Outputs
	}
	if blocks[name] == nil {
		blocks[name] = &Block{Range: block.DefRange}
	}
	blocks[name].bodies = append([]hcl.Body{block.Body}, blocks[name].bodies...)
	return blocks[name]
}

// FindBlock returns the block "module.NAME", "output.NAME", "var.NAME" or a key of Resources, or nil.
func (m *Module) FindBlock(name string) *Block {
	switch prefix, label, _ := strings.Cut(name, "."); prefix {
	case "module":
		return m.Calls[label]
	case "output":
		return m.Outputs[label]
	case "var":
		return m.Variables[label]
	}
	return m.Resources[name]
}

// FindArgument returns an argument of the block blockName, or nil. For "local.NAME" it returns that local.
func (m *Module) FindArgument(blockName, argument string) *hcl.Attribute {
	if name, isLocal := strings.CutPrefix(blockName, "local."); isLocal {
		return m.Locals[name]
	}
	if block := m.FindBlock(blockName); block != nil {
		return block.Attribute(argument)
	}
	return nil
}
