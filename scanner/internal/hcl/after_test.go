package hcl

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"ecsaudit/internal/proptest"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/hcltest"
	"ecsaudit/scanner/internal/resource"
)

// formatReferences formats each reference in text as <address.attribute>, and other placeholders with unknown.FormatPlaceholders.
func formatReferences[T ~string | ~[]byte](resource *Resource, text T) string {
	var formatted strings.Builder
	for _, r := range string(text) {
		if reference, ok := resource.module.tree.references.Resolve(string(r)); ok {
			fmt.Fprintf(&formatted, "<%s.%s>", reference.Object.Address, reference.Attribute)
		} else {
			formatted.WriteString(unknown.FormatPlaceholders(string(r)))
		}
	}
	return formatted.String()
}

// bindInitialPlan binds code together with the new resources x.a, x.b and x.child, which refers to both.
func bindInitialPlan(t *testing.T, code string, objects ...*resource.Object) *Resource {
	t.Helper()
	return bindFiles(t, files{
		"main.tf": code + `
			variable "secret" { sensitive = true }
			variable "secrets" { sensitive = true }
			resource "x" "a" {}
			resource "x" "b" {}
			resource "aws_security_group" "g" {}
			resource "x" "child" {
				parent_id = x.a.id
				name      = "of-${x.b.id}"
			}
			module "typed" {
				source = "./typed"
				given  = { k = { arn = x.a.arn, ids = [x.a.id, x.b.id], port = x.a.port } }
			}`,
		"terraform.tfvars": "secret = \"s3\"\nsecrets = { tag = \"v1\" }",
		"typed/main.tf": `
			variable "given" { type = map(object({ arn = string, ids = set(string), port = number, more = optional(string) })) }
			output "guarded" { value = var.given != null ? var.given : {} }`,
	}, append(objects, hcltest.NewObject("", "x.a", `{}`, "id", "arn", "port", "ids", "key_arn"), hcltest.NewObject("", "x.b", `{}`, "id", "arn"),
		hcltest.NewObject("", "aws_security_group.g", `{}`, "id"), hcltest.NewObject("", "x.child", `{}`, "parent_id", "name"))...)
}

func TestArgument_UnknownValueKeepsItsReference(t *testing.T) {
	const a, bothIDs, unknownText = "<x.a.id>", "<x.a.id>,<x.b.id>", "(unknown)"
	for expression, expected := range map[string]string{
		`"${x.a.arn}:password::"`:                            "<x.a.arn>:password::",
		`jsonencode({ from = x.a.id })`:                      `{"from":"<x.a.id>"}`,
		`jsondecode(jsonencode([x.a.id]))[0]`:                a,
		`x.a.id != null && x.a.id != "" ? x.a.id : ""`:       a,
		`length(x.a.id) > 0 ? x.a.id : ""`:                   a,
		`can(x.a.id) ? x.a.id : ""`:                          a,
		`x.a.id == x.child.parent_id`:                        "true",
		`try(x.a.absent[0], x.a.id)`:                         unknownText,
		`try([][0], "${x.a.id}:*", "")`:                      a + ":*",
		`coalesce(null, "", x.a.id, x.b.id)`:                 a,
		`one([for id, port in zipmap([x.a.id], [80]) : id])`: a,
		`one(toset([x.a.id, x.a.id]))`:                       a,
		`element([x.b, x.a][*].id, 3)`:                       a,
		`lookup(merge({}, { k = x.a.id }), "k", "")`:         a,
		`{ for id in [x.a.id] : id => id }[x.a.id]`:          a,
		`templatestring("$${v}!", { v = x.a.id })`:           a + "!",
		`split(",", join(",", [x.b.id, x.a.id]))[1]`:         a,
		`formatlist("%s/*", [x.a.id])[0]`:                    a + "/*",
		`module.typed.guarded["k"].arn`:                      "<x.a.arn>",
		`x.a.arn == "self" ? "" : x.a.id`:                    a,
		`startswith(x.a.arn, "arn:") ? x.a.id : ""`:          a,
		`aws_security_group.g.id == "self"`:                  "false",
		`x.child.name`:                                       "of-<x.b.id>",

		`join(",", distinct(compact(flatten(concat([[x.a.id], ""], [x.b.id, x.a.id])))))`: bothIDs,
		`join(",", [for each in [x.a, x.b] : each.id if each.arn != null])`:               bothIDs,

		// These results depend on the unknown values.
		`x.a.id == "self"`:                               unknownText,
		`startswith(x.a.arn, "arn:aws:")`:                unknownText,
		`x.a.id == x.b.id`:                               unknownText,
		`x.a.key_arn != null`:                            unknownText,
		`coalesce(x.a.key_arn, x.b.id)`:                  unknownText,
		`lower(x.a.id)`:                                  unknownText,
		`tolist(toset([x.a.id, x.b.id]))[0]`:             unknownText,
		`element(sort([x.a.id, x.b.id]), 0)`:             unknownText,
		`[for id in module.typed.guarded.k.ids : id][0]`: unknownText,
		`jsondecode(x.a.id)`:                             unknownText,
		`try({ (x.a.id) = 1 }[x.b.id], 2)`:               unknownText,
	} {
		resource := bindInitialPlan(t, `resource "x" "subject" { value = `+expression+` }`, hcltest.NewObject("", "x.subject", `{}`))
		if actual := formatReferences(resource, resource.Argument("value").Text); actual != expected {
			t.Errorf("%s = %s, expected %s", expression, actual, expected)
		}
	}
}

func TestArgument_PartiallyKnownARNs(t *testing.T) {
	const secret, parameter, unknown = "aws_secretsmanager_secret.db.arn", "aws_ssm_parameter.token.arn", "(unknown)"
	for expression, expected := range map[string]string{
		`startswith(` + parameter + `, "arn:aws:ssm")`:             "true",
		`startswith(` + secret + `, "arn:aws:ssm")`:                "false",
		`startswith(` + parameter + `, "arn:aws:ssm:eu-west-1:1")`: unknown,
		`endswith(` + parameter + `, "/token")`:                    "true",
		`endswith(` + secret + `, "::")`:                           "false",
		`endswith(` + secret + `, "db")`:                           unknown,
		`endswith("${x.a.arn}:key::", "::")`:                       "true",
		`strcontains(` + secret + `, ":secret:shop/")`:             "true",
		`strcontains(` + parameter + `, "secretsmanager")`:         "false",
		`strcontains(x.a.arn, "ssm")`:                              unknown,
		`can(regex("^arn:aws:ssm:", ` + secret + `))`:              "false",
		`length(regexall("^arn:aws:ssm:", ` + parameter + `))`:     "1",
		`can(regex("ssm.+token", ` + parameter + `))`:              unknown,
		`split(":", ` + secret + `)[2]`:                            "secretsmanager",
		`split(":", ` + secret + `)[4]`:                            unknown,
		`trimsuffix("${x.a.arn}:*", ":*")`:                         "<x.a.arn>",
		`trimprefix(x.a.arn, "/")`:                                 "<x.a.arn>",
		`trimsuffix(x.a.arn, ":*")`:                                unknown,
		`data.aws_region.null.region`:                              "eu-west-1",
		`data.aws_region.named.region`:                             "us-west-2",
		`data.aws_region.computed.region`:                          unknown,
	} {
		declaration := bindInitialPlan(t, `resource "x" "subject" { value = `+expression+` }
			resource "aws_secretsmanager_secret" "db" {}
			resource "aws_ssm_parameter" "token" {}
			data "aws_region" "null" { region = null }
			data "aws_region" "named" { name = "us-west-2" }
			data "aws_region" "computed" { region = x.a.port }`,
			hcltest.NewObject("", "x.subject", `{}`),
			hcltest.NewObject("", "aws_secretsmanager_secret.db", `{"name": "shop/db"}`, "arn"), hcltest.NewObject("", "aws_ssm_parameter.token", `{"name": "/shop/token"}`, "arn"),
			hcltest.NewObject("", "data.aws_region.null", `{}`, "region"), hcltest.NewObject("", "data.aws_region.named", `{}`, "region"), hcltest.NewObject("", "data.aws_region.computed", `{}`, "region"))
		declaration.module.tree.stack.Providers = []resource.Provider{{Region: "eu-west-1"}}
		if actual := formatReferences(declaration, declaration.Argument("value").Text); actual != expected {
			t.Errorf("%s = %s, expected %s", expression, actual, expected)
		}
	}
}

func TestFindExpression_SearchesVariablesAndOutputs(t *testing.T) {
	resource := bindFiles(t, files{
		"main.tf": `resource "x" "subject" {}
			variable "secret" { sensitive = true }
			module "child" {
				source = "./child"
				peer   = "sg-1"
			}`,
		"terraform.tfvars": `secret = "sg-3"`,
		"child/main.tf": `variable "peer" {}
			output "group_id" { value = "sg-2" }`,
	}, hcltest.NewObject("", "x.subject", `{}`))
	for _, test := range []struct{ module, sourceModule, value, expected string }{
		{"module.child", "", "sg-1", "var.peer"}, {"", "module.child", "sg-2", "module.child.group_id"}, {"", "", "sg-3", ""},
	} {
		actual := resource.module.tree.FindExpression(test.module, test.sourceModule, func(value string) bool { return value == test.value })
		if actual != test.expected {
			t.Errorf("%s: got %q, expected %q", test.value, actual, test.expected)
		}
	}
}

func TestArgument_EvaluatesFunctions(t *testing.T) {
	for expression, expected := range map[string]string{
		`"${nonsensitive(var.secret)} ${var.secret}"`:  "s3 (sensitive)",
		`nonsensitive(upper("a-${var.secret}"))`:       "A-S3",
		`nonsensitive(length(var.secret) > 1)`:         "true",
		`nonsensitive(var.secrets).tag`:                "v1",
		`nonsensitive({ tag = var.secret }).tag`:       "(sensitive)",
		`sensitive(nonsensitive(var.secret))`:          "(sensitive)",
		`sha256(var.secret)`:                           "(sensitive)",
		`length(var.secret)`:                           "(sensitive)",
		`cidrhost(cidrsubnet("10.0.0.0/16", 8, 2), 5)`: "10.0.2.5",
		`md5("a")`:          "0cc175b9c0f1b6a831c399e269772661",
		`base64sha256("a")`: "ypeBEsobvcr6wjGzmiPcTaeG7/gUfE5yuYB3ha/uSLs=",
		`"${basename("a/b/c")} ${dirname("a/b/c")}"`:  "c a/b",
		`yamlencode({ a = 1 })`:                       "\"a\": 1\n",
		`alltrue([true, "true"]) && !anytrue([null])`: "true",
		`alltrue([true, x.a.id == x.b.id])`:           "(unknown)",
		`sum([1, 2]) + index(["a", "b"], "b")`:        "4",
		`index([x.a.id, "b"], "b")`:                   "(unknown)",
	} {
		resource := bindInitialPlan(t, `resource "x" "subject" { value = `+expression+` }`, hcltest.NewObject("", "x.subject", `{}`))
		if actual := formatReferences(resource, resource.Argument("value").Text); actual != expected {
			t.Errorf("%s = %q, expected %q", expression, actual, expected)
		}
	}
}

func TestAfter_FillsUnknownAttributes(t *testing.T) {
	for name, testCase := range map[string]struct {
		body, planned, unknown, expected, computed string
	}{
		"computed": {
			planned: `{"name": "n"}`, unknown: "arn ingress", expected: `{"arn":"<x.subject.arn>","ingress":null,"name":"n"}`, computed: "arn ingress",
		},
		"set but unknown": {
			body: "ids = x.a.ids\nport = x.a.port", planned: `{}`, unknown: "ids port", expected: `{"ids":"(unknown)","port":"(unknown)"}`,
		},
		"sensitive": {
			body: `policy = "${var.secret}/${x.a.arn}"`, planned: `{"token": "t"}`, unknown: "policy", expected: `{"policy":"s3/<x.a.arn>","token":"t"}`,
		},
		"a set of blocks in another order": {
			body:    "rule {\nport = \"443\"\nfrom = [x.b.id]\n}\nrule {\nport = 80\nfrom = [\"sg-1\"]\n}\nrule {\nport = 80\nfrom = [x.a.id, \"sg-1\"]\n}",
			planned: `{"rule": [{"port": 80, "from": ["sg-1", null]}, {"port": 80, "from": ["sg-1"]}, {"port": 443}]}`,
			unknown: "rule.0.from.1 rule.2.from rule.2.order", computed: "rule.2.order",
			expected: `{"rule":[{"from":["sg-1","<x.a.id>"],"port":80},{"from":["sg-1"],"port":80},{"from":["<x.b.id>"],"order":null,"port":443}]}`,
		},
		"ambiguous blocks": {
			body:    "rule {\nport = x.a.absent\nto = x.b.id\n}\nrule {\nport = x.a.absent\nto = x.a.id\n}",
			planned: `{"rule": [{"port": 1}, {"port": 2}]}`, unknown: "rule.0.to rule.1.to",
			expected: `{"rule":[{"port":1,"to":"(unknown)"},{"port":2,"to":"(unknown)"}]}`,
		},
		"dynamic blocks": {
			body: "dynamic \"route\" {\nfor_each = toset([x.a.id])\niterator = it\ncontent {\nvia {\nid = it.value\n}\n}\n}\n" +
				"dynamic \"route\" {\nfor_each = x.a.ids\ncontent {}\n}",
			planned: `{}`, unknown: "route", expected: `{"route":[{"via":[{"id":"<x.a.id>"}]},"(unknown)"]}`,
		},
	} {
		subject := hcltest.NewObject("", "x.subject", testCase.planned, strings.Fields(testCase.unknown)...)
		subject.Sensitive = resource.Paths{"token", "policy"}
		resource := bindInitialPlan(t, "resource \"x\" \"subject\" {\n"+testCase.body+"\n}", subject)
		after := resource.After()
		if actual := formatReferences(resource, after.JSON); actual != testCase.expected || strings.Join(after.Computed, " ") != testCase.computed {
			t.Errorf("%s returns %s, with %v computed", name, actual, after.Computed)
		}
	}
}

func TestAttributes_DecodeUnknownLengthsAndNumbers(t *testing.T) {
	var actual struct {
		Known, Unknown resource.List[string]
		Blocks         resource.List[struct{ Port resource.Scalar }]
	}
	encoded := strings.ReplaceAll(`{"Known": ["a", "?"], "Unknown": "?", "Blocks": [{"Port": 1}, {"Port": "?"}, "?"]}`, "?", unknown.Placeholder)
	if err := (resource.Attributes{JSON: []byte(encoded)}).Decode(&actual); err != nil {
		t.Fatal(err)
	}
	if len(actual.Known.Known) != 2 || actual.Known.Incomplete || !actual.Unknown.Incomplete || !actual.Blocks.Incomplete ||
		!actual.Blocks.Known[0].Port.IsKnown() || actual.Blocks.Known[1].Port.IsKnown() {
		t.Errorf("got %+v", actual)
	}
}

func TestArgument_RendersDeferredPolicyDocument(t *testing.T) {
	const base = `source_policy_documents = [jsonencode({ Statement = [{ Sid = "A", Effect = "Deny" }, { Effect = "Deny" }] })]` + "\n"
	for body, expected := range map[string]string{
		`statement {
			actions       = ["s3:*"]
			not_resources = ["${x.a.arn}/&{aws:username}"]
			principals {
				type        = "AWS"
				identifiers = x.a.ids
			}
			condition {
				test     = "Bool"
				variable = "k"
				values   = [true]
			}
		}`: `{"Effect":"Allow","Action":["s3:*"],"NotResource":["<x.a.arn>/${aws:username}"],` +
			`"Principal":{"AWS":["(unknown)"]},"Condition":{"Bool":{"k":["true"]}}}`,
		base + `statement { sid = "A" }`: `{"Sid":"A","Effect":"Allow"},{"Effect":"Deny"}`,
		`statement { sid = "A" }
		override_policy_documents = [jsonencode({ Statement = { Sid = "A", Resource = x.b.arn } })]`: `{"Resource":"<x.b.arn>","Sid":"A"}`,
		base + `override_policy_documents = [x.a.absent]`:                      `"(unknown)",{"Effect":"Deny"},"(unknown)"`,
		"dynamic \"statement\" {\nfor_each = x.a.ids\ncontent {}\n}":           `"(unknown)"`,
		`statement { resources = [var.secret] }`:                               `{"Effect":"Allow","Resource":["(sensitive)"]}`,
		"statement {\nprincipals {\ntype = \"*\"\nidentifiers = [\"*\"]\n}\n}": `{"Effect":"Allow","Principal":"*"}`,
	} {
		resource := bindInitialPlan(t, "data \"aws_iam_policy_document\" \"d\" {\n"+body+"\n}\n"+
			`resource "x" "subject" { value = data.aws_iam_policy_document.d.json }`, hcltest.NewObject("", "x.subject", `{}`),
			hcltest.NewObject("", "data.aws_iam_policy_document.d", `{}`, "json", "statement", "source_policy_documents", "override_policy_documents"))
		if actual := formatReferences(resource, resource.Argument("value").Text); actual != `{"Version":"2012-10-17","Statement":[`+expected+`]}` {
			t.Errorf("%s\ngives %s", body, actual)
		}
	}
}

func TestArgument_RendersDeferredTemplateFile(t *testing.T) {
	template := hcltest.NewObject("", "data.template_file.t", `{"template": "${id}:${tag}:${key}", "vars": {"tag": "v1", "key": "s3"}}`, "rendered", "vars.id")
	template.Sensitive = resource.Paths{"vars.key"}
	resource := bindInitialPlan(t, `data "template_file" "t" { vars = { id = x.a.id, tag = "v1", key = var.secret } }
		resource "x" "subject" { value = data.template_file.t.rendered }`, hcltest.NewObject("", "x.subject", `{}`, "value"), template)
	if actual := formatReferences(resource, resource.Argument("value").Text); actual != "<x.a.id>:v1:(sensitive)" {
		t.Errorf("the argument is %s", actual)
	}
	if actual := formatReferences(resource, resource.After().JSON); actual != `{"value":"<x.a.id>:v1:s3"}` {
		t.Errorf("after the apply it is %s", actual)
	}
}

func TestRootVariable_UnknownIfAnotherFileMayOverrideIt(t *testing.T) {
	for name, testCase := range map[string]struct {
		otherVarFile, content, varFileArgument, expected string
	}{
		"another value":              {otherVarFile: "prod.tfvars", content: `v = "b"`, expected: "(unknown)"},
		"the same value":             {otherVarFile: "prod.tfvars", content: `v = "a"`, expected: "a"},
		"another variable":           {otherVarFile: "prod.tfvars", content: `w = "b"`, expected: "a"},
		"in a subdirectory":          {otherVarFile: "envs/prod/terraform.tfvars.json", content: `{"v": "b"}`, expected: "(unknown)"},
		"another module's":           {otherVarFile: "module/prod.tfvars", content: `v = "b"`, expected: "a"},
		"an example":                 {otherVarFile: "terraform.tfvars.example", content: `v = "b"`, expected: "a"},
		"syntax error":               {otherVarFile: "prod.tfvars", content: `v = `, expected: "(unknown)"},
		"loaded later by Terraform":  {otherVarFile: "a.auto.tfvars", content: `v = "b"`, expected: "b"},
		"--var-file":                 {otherVarFile: "prod.tfvars", content: `v = "b"`, varFileArgument: "prod.tfvars", expected: "b"},
		"--var-file excludes others": {otherVarFile: "prod.tfvars", content: `v = "b"`, varFileArgument: "terraform.tfvars", expected: "a"},
		"invalid --var-file":         {otherVarFile: "prod.tfvars", content: `v {}`, varFileArgument: "prod.tfvars", expected: "an error"},
		"missing --var-file":         {otherVarFile: "prod.tfvars", varFileArgument: "typo.tfvars", expected: "an error"},
	} {
		dir := hcltest.WriteModule(t, files{
			"main.tf": "variable \"v\" {}\nresource \"x\" \"a\" { value = var.v }", "terraform.tfvars": `v = "a"`, "module/main.tf": "", testCase.otherVarFile: testCase.content,
		})
		options := Options{Dir: dir}
		if testCase.varFileArgument != "" {
			options.VarFiles = []string{filepath.Join(dir, testCase.varFileArgument)}
		}
		tree, err := Open(options)
		if err != nil {
			if testCase.expected != "an error" || !errors.Is(err, ErrVarFile) || !strings.Contains(err.Error(), testCase.varFileArgument) {
				t.Errorf("%s: %v", name, err)
			}
			continue
		}
		subject := hcltest.NewObject("", "x.a", `{}`)
		tree.Bind(t.Context(), hcltest.NewStack(subject))
		value := tree.rootInstance.newResource(subject).Argument("value")
		if unknown.FormatPlaceholders(value.Text) != testCase.expected || !value.IsKnown() && !strings.Contains(value.UnavailableReason, testCase.otherVarFile) {
			t.Errorf("%s returns %+v", name, value)
		}
	}
}

func TestReferences_ExhaustionReturnsGenericPlaceholder(t *testing.T) {
	var references resource.References
	var placeholders []string
	for range 1 << 16 {
		placeholders = append(placeholders, references.AllocatePlaceholder(resource.Reference{Object: &resource.Object{}, Attribute: "arn"}))
	}
	if actual := slices.Index(placeholders, unknown.Placeholder); actual != 1<<16-2 || len(references.FindAll(strings.Join(placeholders, ""))) != actual {
		t.Errorf("the first generic placeholder is at index %d", actual)
	}
}

func TestArgument_PartialResultAgreesWithKnownResult(t *testing.T) {
	steps := []string{
		`concat(L, [x.b.id, "m"])`, `distinct(L)`, `compact(concat([""], L))`, `flatten([L, [x.a.id]])`, `reverse(L)`, `sort(L)`,
		`tolist(toset(L))`, `[for v in L : "${v}:*"]`, `[for v in L : v if v != x.a.id]`, `[for v in L : upper(v)]`,
		`keys({ for v in distinct(L) : v => 1 })`, `split(",", join(",", L))`, `jsondecode(jsonencode(L))`, `slice(L, 0, 1)`,
		`[for i, v in L : v if i == 0]`, `[join("-", L)]`, `formatlist("%s/", L)`, `[coalesce(L...)]`, `[jsonencode(L)]`,
		`keys(zipmap(L, L))`, `values(zipmap(L, L))`, `[for k, v in zipmap(L, L) : k]`, `[lookup(zipmap(L, L), x.a.id, "none")]`,
	}
	proptest.Check(t, 400, func(r *rapid.T) {
		list := `[x.a.id, x.b.id]`
		for _, step := range rapid.SliceOfN(rapid.SampledFrom(steps), 1, 4).Draw(r, "steps") {
			list = strings.ReplaceAll(step, "L", list)
		}
		code := "resource \"x\" \"a\" {}\nresource \"x\" \"b\" {}\nresource \"x\" \"c\" { value = (" + list + ")[0] }"
		options := Options{Cache: &Cache{}, Archive: &Archive{Files: map[string]map[string][]byte{"": {"main.tf": []byte(code)}}}}
		before := bindOptions(t, options, hcltest.NewObject("", "x.c", `{}`), hcltest.NewObject("", "x.a", `{}`, "id"), hcltest.NewObject("", "x.b", `{}`, "id"))
		after := bindOptions(t, options, hcltest.NewObject("", "x.c", `{}`), hcltest.NewObject("", "x.a", `{"id": "z"}`), hcltest.NewObject("", "x.b", `{"id": "b"}`)).Argument("value")
		actual := strings.NewReplacer("<x.a.id>", "z", "<x.b.id>", "b").Replace(formatReferences(before, before.Argument("value").Text))
		// Text that lists a set has its elements in any order.
		sameText := slices.Equal(slices.Sorted(slices.Values([]byte(actual))), slices.Sorted(slices.Values([]byte(after.Text))))
		if after.IsKnown() && !strings.Contains(actual, "(unknown)") && !sameText {
			r.Fatalf("%s is %s with unknown IDs, but %s with known IDs", list, actual, after.Text)
		}
	})
}
