package document

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"ecsaudit/scanner/internal/taskdef"
	"ecsaudit/scanner/model"
)

// compareSettings compares the declared settings with the running ones, and with before, the settings before the apply.
func (d *documentBuilder) compareSettings(before *model.Service) {
	declaredSettings := listComparableSettings(d.Service.Settings)
	if d.Plan != nil {
		for i, previous := range listComparableSettings(before) {
			if previous != declaredSettings[i] {
				d.Plan.ChangedSettings = append(d.Plan.ChangedSettings, previous.path)
			}
		}
	}
	if d.Running.Service == nil {
		return
	}
	runningSettings := listComparableSettings(d.Running.Service)
	for i, setting := range declaredSettings {
		attribute, _, _ := strings.Cut(setting.path, ".")
		unknown := setting.value == "" || runningSettings[i].value == "" || d.Service.Unknown.Contains(attribute) || slices.Contains(d.Running.Service.UnknownSettings, setting.path)
		if !unknown && !slices.Contains(d.Service.DefaultedSettings, setting.path) && setting.value != runningSettings[i].value {
			d.Differences.Service = append(d.Differences.Service, model.Difference{Path: setting.path, Declared: setting.value, Running: runningSettings[i].value})
		}
	}
}

type setting struct{ path, value string }

// listComparableSettings formats each setting under its Terraform name, in a fixed order. The value is empty if it is unknown.
func listComparableSettings(service *model.Service) []setting {
	var subnets, securityGroups, breaker, rollback, capacity string
	network := cmp.Or(service.Network, &model.Network{})
	if len(network.Subnets) > 0 { // a snapshot redacts a sensitive network configuration
		subnets, securityGroups = strings.Join(network.Subnets, ", "), cmp.Or(strings.Join(network.SecurityGroups, ", "), taskdef.Unset)
	}
	if config := service.CircuitBreaker; config != nil {
		breaker, rollback = strconv.FormatBool(config.Enabled), strconv.FormatBool(config.Enabled && config.Rollback)
	}
	if service.Capacity != nil {
		var items []string
		for _, item := range *service.Capacity {
			items = append(items, fmt.Sprintf("%s (weight %d, base %d)", item.Provider, item.Weight, item.Base))
		}
		slices.Sort(items)
		capacity = cmp.Or(strings.Join(items, ", "), taskdef.Unset)
	}
	return []setting{
		{"desired_count", formatOptionalInt(service.DesiredCount)},
		{"network_configuration.subnets", subnets},
		{"network_configuration.security_groups", securityGroups},
		{"network_configuration.assign_public_ip", formatOptionalBool(network.PublicIP)},
		{"enable_execute_command", formatOptionalBool(service.Exec)},
		{"deployment_circuit_breaker.enable", breaker},
		{"deployment_circuit_breaker.rollback", rollback},
		{"deployment_minimum_healthy_percent", formatOptionalInt(service.MinimumPercent)},
		{"deployment_maximum_percent", formatOptionalInt(service.MaximumPercent)},
		{"launch_type", service.LaunchType},
		{"capacity_provider_strategy", capacity},
		{"platform_version", normalizePlatformVersion(service.PlatformVersion)},
	}
}

// normalizePlatformVersion returns "" for LATEST, which matches any version.
func normalizePlatformVersion(version string) string {
	if version == "LATEST" {
		return ""
	}
	return version
}

func formatOptionalInt(value *int) string {
	if value == nil {
		return ""
	}
	return strconv.Itoa(*value)
}

func formatOptionalBool(value *bool) string {
	if value == nil {
		return ""
	}
	return strconv.FormatBool(*value)
}
