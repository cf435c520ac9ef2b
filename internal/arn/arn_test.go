package arn

import (
	"strings"
	"testing"
)

const prefix = "arn:aws-cn:ecs:cn-north-1:123456789012:"

var chinaScope = Scope{"123456789012", "cn-north-1"}

func TestParseService_AcceptsShortAndLongARN(t *testing.T) {
	expected := Service{chinaScope, "shop", "web"}
	for _, arguments := range [][2]string{
		{prefix + "service/shop/web", ""}, {prefix + "service/web", "shop"}, {prefix + "service/web", prefix + "cluster/shop"},
	} {
		if got, ok := ParseService(arguments[0], arguments[1]); !ok || got != expected {
			t.Errorf("ParseService(%q, %q) = %v", arguments[0], arguments[1], got)
		}
	}
	if got, _ := ParseService(prefix+"service/web", ""); got.Cluster != "default" {
		t.Errorf("the cluster is %q", got.Cluster)
	}
	for _, other := range []string{"", "web", prefix + "cluster/shop", prefix + "service/a/b/c", "arn:aws:ecs:::service/a/b"} {
		if got, ok := ParseService(other, "shop"); ok {
			t.Errorf("ParseService(%q) = %v", other, got)
		}
	}
}

func TestParseRevision(t *testing.T) {
	defaultScope := Scope{"1", "here"}
	for text, expected := range map[string]Revision{
		prefix + "task-definition/web:7": {chinaScope, "web", 7},
		prefix + "task-definition/web":   {chinaScope, "web", 0},
		"web:7":                          {defaultScope, "web", 7},
		"web:mocked":                     {defaultScope, "web", 0},
	} {
		if got := ParseRevision(text, defaultScope); got != expected {
			t.Errorf("ParseRevision(%q) = %v, expected %v", text, got, expected)
		}
	}
}

func TestParseTargetGroupName_RequiresELBARN(t *testing.T) {
	if got := ParseTargetGroupName("arn:aws:elasticloadbalancing:us-east-1:1:targetgroup/web/abc"); got != "web" {
		t.Errorf("got %q", got)
	}
	if got := ParseTargetGroupName("arn:aws:vpc-lattice:us-east-1:1:targetgroup/tg-abc"); got != "" {
		t.Errorf("a Lattice group is named %q", got)
	}
	if got := chinaScope.FormatECSARN("cluster/shop"); got != prefix+"cluster/shop" {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(prefix+"service/shop/web", "shop")
	f.Add(prefix+"task-definition/web:7", "")
	f.Fuzz(func(t *testing.T, text, cluster string) {
		if service, ok := ParseService(text, cluster); ok {
			if reparsed, _ := ParseService(service.FormatECSARN(service.ScalingID()), ""); reparsed != service {
				t.Errorf("%v became %v", service, reparsed)
			}
		}
		revision := ParseRevision(text, chinaScope)
		if reparsed := ParseRevision(revision.Name(), revision.Scope); reparsed != revision || revision.Number < 0 {
			t.Errorf("%v became %v", revision, reparsed)
		}
		if !strings.Contains(text, ParseTargetGroupName(text)) {
			t.Error("the group's name is not from its ARN")
		}
	})
}
