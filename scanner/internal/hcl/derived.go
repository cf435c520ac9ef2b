package hcl

import (
	"strings"

	"github.com/zclconf/go-cty/cty"
	"github.com/zclconf/go-cty/cty/convert"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/hcl/policydocument"
	"ecsaudit/scanner/internal/resource"
)

// deriveAttribute evaluates an unknown attribute that the provider computes from the arguments alone.
func (r *Resource) deriveAttribute(name string) (cty.Value, bool) {
	switch r.object.Type + "." + name {
	case "aws_iam_policy_document.json", "aws_iam_policy_document.minified_json":
		arguments := map[string]cty.Value{}
		for _, argument := range policydocument.Arguments {
			arguments[argument] = r.evaluateArgumentAfter(argument)
		}
		return cty.StringVal(policydocument.Render(eval.EncodeJSON(cty.ObjectVal(arguments)))), true
	case "template_file.rendered":
		variables := r.evaluateArgumentAfter("vars")
		if variables.IsNull() {
			variables = cty.EmptyObjectVal
		} else if converted, err := convert.Convert(variables, cty.Map(cty.String)); err == nil {
			variables = converted
		}
		return r.module.tree.evaluator.Render(r.object.Address, r.evaluateArgumentAfter("template"), variables), true
	case "aws_db_instance.master_user_secret", "aws_rds_cluster.master_user_secret", "aws_docdb_cluster.master_user_secret":
		if managed := r.evaluateArgumentAfter("manage_master_user_password"); managed.RawEquals(cty.True) {
			return cty.TupleVal([]cty.Value{cty.ObjectVal(map[string]cty.Value{
				"secret_arn": cty.StringVal(r.module.tree.allocatePlaceholder(r.object, resource.MasterSecret)), "kms_key_id": cty.DynamicVal, "secret_status": cty.DynamicVal,
			})}), true
		}
	case "aws_region.name", "aws_region.region", "aws_region.id":
		// A module's depends_on defers these too, although the provider's region determines them.
		if region := r.resolveRegion("region", "name", "endpoint"); region != "" {
			return cty.StringVal(region), true
		}
	case "aws_partition.partition", "aws_partition.id":
		if partition := r.module.tree.findPartition(); partition != "" {
			return cty.StringVal(partition), true
		}
	case "aws_partition.dns_suffix", "aws_service_principal.suffix":
		if r.module.tree.findPartition() == standardPartition {
			return cty.StringVal(standardDNSSuffix), true
		}
	case "aws_service_principal.name":
		if service, ok := eval.AsString(r.evaluateArgumentAfter("service_name")); ok && r.module.tree.findPartition() == standardPartition && !r.object.Sensitive.Contains("service_name") {
			return cty.StringVal(service + "." + standardDNSSuffix), true
		}
	case "terraform_data.output":
		return r.evaluateArgumentAfter("input"), true
	}
	return cty.NilVal, false
}

const (
	standardPartition = "aws"
	standardDNSSuffix = "amazonaws.com"
)

// resolveRegion returns the value of the first of arguments that is not null, or else the provider's region.
// It returns "" if that is unknown, sensitive or an endpoint.
func (r *Resource) resolveRegion(arguments ...string) string {
	for _, argument := range arguments {
		if value := r.evaluateMember(r.block, argument, r.blockScope); !value.IsNull() {
			if region, _ := eval.AsString(value); argument != "endpoint" && !unknown.HasPlaceholder(region) && !r.object.Sensitive.Contains(argument) {
				return region
			}
			return ""
		}
	}
	return r.module.tree.findCommonValue(strings.Clone)
}

// findPartition returns the partition of all providers, or "" if it is unknown.
func (t *Tree) findPartition() string {
	return t.findCommonValue(func(region string) string { return arn.Scope{Region: region}.Partition() })
}

// findCommonValue applies convert to the region of each provider. It returns "" unless all regions are known and all results
// are equal.
func (t *Tree) findCommonValue(convert func(region string) string) (common string) {
	for _, provider := range t.stack.Providers {
		if provider.Region == "" || common != "" && common != convert(provider.Region) {
			return ""
		}
		common = convert(provider.Region)
	}
	return common
}

// evaluateArgumentAfter returns the argument name as the provider will receive it. A plan marks an entire argument sensitive if
// any part is, so such an argument is evaluated from the HCL, which shows the part.
func (r *Resource) evaluateArgumentAfter(name string) cty.Value {
	evaluator := r.module.tree.evaluator
	if r.object.Sensitive.Contains(name) && !evaluator.UsesSensitiveValues() {
		return r.evaluateMember(r.block, name, r.blockScope)
	}
	return r.evaluateAfter(name, splitAttributes(r.object)[name], func(string) cty.Value { return cty.NullVal(cty.DynamicPseudoType) })
}
