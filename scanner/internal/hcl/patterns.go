package hcl

import (
	"cmp"
	"slices"
	"strings"

	"ecsaudit/internal/unknown"
	"ecsaudit/scanner/internal/hcl/eval"
	"ecsaudit/scanner/internal/resource"
)

// idPrefixes maps resource types to the prefixes of their EC2 IDs, which modules compare with keywords such as "self".
var idPrefixes = map[string]string{
	"aws_security_group": "sg-", "aws_default_security_group": "sg-", "aws_subnet": "subnet-", "aws_vpc": "vpc-",
	"aws_route_table": "rtb-", "aws_nat_gateway": "nat-", "aws_internet_gateway": "igw-", "aws_vpc_endpoint": "vpce-",
}

// findPattern implements eval.Evaluator.Pattern.
func (t *Tree) findPattern(placeholder rune) string {
	reference, _ := t.references.Resolve(string(placeholder))
	switch {
	case reference.Attribute == "arn", reference.Attribute == "id" && reference.Object.Type == "aws_secretsmanager_secret":
		if t.arnPatterns[reference.Object] == "" {
			t.arnPatterns[reference.Object] = t.buildARNPattern(reference.Object)
		}
		return t.arnPatterns[reference.Object]
	case reference.Attribute == "id":
		return idPrefixes[reference.Object.Type] + unknown.Placeholder
	}
	return unknown.Placeholder
}

// buildARNPattern returns the parts of a new resource's ARN that its type and planned attributes determine.
func (t *Tree) buildARNPattern(object *resource.Object) string {
	const accountLength, secretSuffixLength = 12, 6
	format, partition := resource.ARNFormats[object.Type], t.findPartition()
	if format.Service == "" || partition == "" {
		return "arn:" + unknown.Placeholder
	}
	prefix := "arn:" + partition + ":" + format.Service + ":"
	if object.IsDataSource { // it may look up a resource of another account by its ARN
		return prefix + unknown.Placeholder
	}
	raw := splitAttributes(object)
	getAttribute := func(name string) string {
		if value, _ := eval.AsString(eval.DecodeAttribute(raw[name])); value != "" && !object.Sensitive.Contains(name) {
			return value
		}
		return unknown.Placeholder
	}
	region, account, name := getAttribute("region"), strings.Repeat(string(eval.AnyDigit), accountLength), getAttribute("name")
	if raw["region"] == nil && !object.Unknown.Contains("region") { // AWS provider 5 has no such attribute
		region = cmp.Or(t.findCommonValue(strings.Clone), region)
	}
	switch format.Service {
	case "secretsmanager":
		name += "-" + strings.Repeat(string(eval.AnyAlphanumeric), secretSuffixLength)
	case "ssm":
		name = strings.TrimPrefix(name, "/")
	case "iam":
		region, name = "", getAttribute("path")+name
	case "s3":
		region, account, name = "", "", getAttribute("bucket")
	}
	return prefix + region + ":" + account + ":" + format.Prefix + name
}

// isStringAttribute infers from its name whether attribute is a string, since a plan does not record the type of an unknown value.
func isStringAttribute(attribute string) bool {
	lastWord := attribute[strings.LastIndexByte(attribute, '_')+1:]
	return resource.IsIdentifier(attribute) || slices.Contains([]string{"arn", "id", "name", "url", "uri"}, lastWord) ||
		slices.Contains([]string{"address", "arn_suffix", "cidr_block", "ipv6_cidr_block", "hex", "dec"}, attribute)
}
