package terraform

import (
	"cmp"
	"encoding/json/v2"
	"slices"
	"strings"

	"ecsaudit/internal/arn"
	"ecsaudit/scanner/internal/resource"
)

type providerConfig struct {
	FullName    string `json:"full_name"`
	Name        string `json:"name"`
	Module      string `json:"module_address"`
	Expressions *struct {
		Region    expression  `json:"region"`
		Profile   *expression `json:"profile"`
		AccessKey *expression `json:"access_key"`
		Accounts  struct {
			Constant []resource.Scalar `json:"constant_value"`
		} `json:"allowed_account_ids"`
		Roles    resource.Blocks[assumeRole] `json:"assume_role"`
		WebRoles resource.Blocks[assumeRole] `json:"assume_role_with_web_identity"`
	} `json:"expressions"`
}

type assumeRole struct {
	ARN expression `json:"role_arn"`
}

// readProviders reads a plan's `provider_config`. A module's entry without expressions only names a requirement.
func (d *reader) readProviders() error {
	return d.VisitMembers(func(string) error {
		var config providerConfig
		err := d.Decode(&config)
		expressions := config.Expressions
		if expressions == nil || config.Name != "aws" && !strings.HasSuffix(config.FullName, "/aws") {
			return err
		}
		roles := slices.Concat(expressions.WebRoles, expressions.Roles)
		provider := resource.Provider{Region: d.evaluateConstant(expressions.Region, config.Module), OwnCredentials: len(roles) > 0 || cmp.Or(expressions.Profile, expressions.AccessKey) != nil}
		if len(roles) > 0 {
			provider.Account = arn.ParseScope(d.evaluateConstant(roles[len(roles)-1].ARN, config.Module)).Account
		}
		if len(expressions.Accounts.Constant) == 1 {
			provider.Account = string(expressions.Accounts.Constant[0])
		}
		d.stack.Providers = append(d.stack.Providers, provider)
		return err
	})
}

// evaluateConstant returns the value of configured if it is a constant or a single root variable, or else "".
func (d *reader) evaluateConstant(configured expression, module string) string {
	value := configured.Constant
	if len(configured.References) == 1 && module == "" {
		if name, ok := strings.CutPrefix(configured.References[0], "var."); ok {
			_ = json.Unmarshal(d.stack.Variables[name], &value) // an absent variable leaves value empty
		}
	}
	return string(value)
}
