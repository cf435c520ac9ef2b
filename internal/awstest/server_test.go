package awstest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

const testFixture = `{"account": "123456789012", "region": "us-east-1", "pageSize": 2,
	"clusters": [{"clusterArn": "arn:cluster/a", "tags": []}, {"clusterArn": "arn:cluster/b"}, {"clusterArn": "arn:cluster/c"}],
	"serviceRevisions": [{"serviceRevisionArn": "arn:a/web/1"}],
	"targetGroups": [{"TargetGroupArn": "arn:group/a"}],
	"subnets": [{"SubnetId": "subnet-1", "VpcId": "vpc-1"}, {"SubnetId": "subnet-2", "VpcId": "vpc-2"}, {"SubnetId": "subnet-3", "VpcId": "vpc-2"}],
	"roles": [{"RoleName": "web", "Attached": ["policy-1", "policy-2", "policy-3"]}],
	"parameters": [{"Name": "/a"}],
	"repositories": [{"repositoryName": "web", "images": [{"imageDigest": "sha256:1", "imageTags": ["v1"], "imageStatus": "ACTIVE"}]}],
	"stacks": [{"StackName": "shop", "Template": "a < b & c"}],
	"schedules": [{"Name": "nightly", "GroupName": "default"}]}`

func startTestServer(t *testing.T, otherFixtures ...*AccountFixture) *Server {
	t.Helper()
	fixture, err := ParseFixture([]byte(testFixture))
	if err != nil {
		t.Fatal(err)
	}
	server := StartServer(append([]*AccountFixture{fixture}, otherFixtures...)...)
	server.PutObject("states/prod/a", []byte("content"))
	t.Cleanup(server.Close)
	return server
}

// sendCall returns "STATUS BODY" for action. parameters is a JSON object, a URL path, or a query protocol form.
func sendCall(ctx context.Context, server *Server, accessKey, action, parameters string) (string, error) {
	service, operation, _ := strings.Cut(action, ":")
	header := http.Header{"Authorization": {"Credential=" + accessKey + "/1/us-east-1/" + service + "/"}}
	path, body := "", "Action="+operation+"&"+parameters
	if strings.HasPrefix(parameters, "{") {
		header.Set("X-Amz-Target", "Service."+operation)
		body = parameters
	} else if strings.HasPrefix(parameters, "/") {
		path, body = parameters, ""
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, server.URL+path, strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header = header
	response, err := server.Client().Do(request)
	if err != nil {
		return "", err
	}
	content, err := io.ReadAll(response.Body)
	return fmt.Sprintf("%d %s", response.StatusCode, content), errors.Join(err, response.Body.Close())
}

func requireResponse(t *testing.T, server *Server, action, parameters string) string {
	t.Helper()
	response, err := sendCall(t.Context(), server, "test", action, parameters)
	if err != nil {
		t.Fatal(err)
	}
	return response
}

func TestPagination_ReturnsEachResultOnce(t *testing.T) {
	server := startTestServer(t)
	var pages [][]string
	for token := ""; token != "" || pages == nil; {
		var page struct {
			ClusterArns []string
			NextToken   string
		}
		response := requireResponse(t, server, "ecs:ListClusters", fmt.Sprintf(`{"nextToken": %q}`, token))
		if err := json.Unmarshal([]byte(strings.TrimPrefix(response, "200 ")), &page); err != nil {
			t.Fatal(err)
		}
		pages, token = append(pages, page.ClusterArns), page.NextToken
	}
	if actual, expected := fmt.Sprint(pages), "[[arn:cluster/a arn:cluster/b] [arn:cluster/c]]"; actual != expected {
		t.Errorf("pages = %s, expected %s", actual, expected)
	}
}

func TestHandlers_FollowAWSConventions(t *testing.T) {
	server := startTestServer(t)
	const parameterFilter = `"ParameterFilters": [{"Values": ["/a"]}]`
	const repository = `"registryId": "123456789012", "repositoryName": "web"`
	for name, test := range map[string]struct{ action, parameters, expected, unexpected string }{
		"EC2 first page":            {"ec2:DescribeSubnets", "", "<nextToken>2</nextToken>", "subnet-3"},
		"EC2 last page":             {"ec2:DescribeSubnets", "NextToken=2", "subnet-3", "nextToken"},
		"EC2 filter":                {"ec2:DescribeSubnets", "Filter.1.Name=vpc-id&Filter.1.Value.1=vpc-1", "subnet-1", "subnet-2"},
		"EC2 unmatched filter":      {"ec2:DescribeSubnets", "Filter.1.Name=subnet-id&Filter.1.Value.1=absent", "200 ", "subnetId"},
		"EC2 absent ID":             {"ec2:DescribeSubnets", "SubnetId.1=absent", "InvalidSubnetID.NotFound", "subnetId"},
		"EC2 missing section":       {"ec2:DescribeVpcs", "", "UnauthorizedOperation", "vpcSet"},
		"IAM first page":            {"iam:ListAttachedRolePolicies", "RoleName=web", "<IsTruncated>true", "policy-3"},
		"IAM last page":             {"iam:ListAttachedRolePolicies", "RoleName=web&Marker=2", "<IsTruncated>false", "policy-1"},
		"IAM absent role":           {"iam:GetRole", "RoleName=absent", "NoSuchEntity", "RoleName"},
		"SSM empty first page":      {"ssm:DescribeParameters", "{" + parameterFilter + "}", `"NextToken":"0"`, "/a"},
		"SSM second page":           {"ssm:DescribeParameters", `{"NextToken": "0", ` + parameterFilter + "}", "/a", "NextToken"},
		"ECS absent resource":       {"ecs:DescribeClusters", `{"clusters": ["a", "absent"]}`, `"reason":"MISSING"`, "tags"},
		"ECS tags on request":       {"ecs:DescribeClusters", `{"clusters": ["a"], "include": ["TAGS"]}`, "tags", "MISSING"},
		"ECS absent cluster":        {"ecs:ListServices", `{"cluster": "absent"}`, "ClusterNotFoundException", "serviceArns"},
		"ECS batch at the limit":    {"ecs:DescribeServices", `{"cluster": "a", "services": [` + strings.Repeat(`"x",`, 9) + `"x"]}`, "200 ", "Exception"},
		"ECS batch above the limit": {"ecs:DescribeServices", `{"cluster": "a", "services": [` + strings.Repeat(`"x",`, 10) + `"x"]}`, "InvalidParameter", "MISSING"},
		"ECS cross-service batch":   {"ecs:DescribeServiceRevisions", `{"serviceRevisionArns": ["arn:a/web/1", "arn:a/api/1"]}`, "Cross service", "arn:"},
		"ELB absent group":          {"elasticloadbalancing:DescribeTargetGroups", "TargetGroupArns.member.1=a&TargetGroupArns.member.2=b", "TargetGroupNotFound", "group/a"},
		"ECR image by tag":          {"ecr:DescribeImages", `{"imageIds": [{"imageTag": "v1"}], ` + repository + "}", "sha256:1", "Exception"},
		"ECR absent image":          {"ecr:DescribeImages", `{"imageIds": [{"imageTag": "v1"}, {"imageTag": "v2"}], ` + repository + "}", "ImageNotFound", "sha256:1"},
		"ECR other registry":        {"ecr:DescribeImages", `{"registryId": "999999999999", "repositoryName": "web"}`, "403 ", "sha256:1"},
		"XML escaping":              {"cloudformation:GetTemplate", "StackName=shop", "a &lt; b &amp; c", "a < b"},
		"Scheduler URL parameters":  {"scheduler:GetSchedule", "/schedules/nightly?groupName=other", "404 ", "nightly"},
		"S3 object":                 {"s3:GetObject", "/states/prod/a", "200 content", "<"},
		"S3 absent object":          {"s3:GetObject", "/states/absent", "NoSuchKey", "ErrorResponse"},
		"S3 prefix":                 {"s3:ListBucket", "/states?list-type=2&prefix=prod/", "<Key>prod/a</Key>", "states"},
	} {
		t.Run(name, func(t *testing.T) {
			actual := requireResponse(t, server, test.action, test.parameters)
			if !strings.Contains(actual, test.expected) || strings.Contains(actual, test.unexpected) {
				t.Errorf("response = %q, expected one with %q and without %q", actual, test.expected, test.unexpected)
			}
		})
	}
}

func TestListUnexpectedCalls_ReportsUnknownOperationsFiltersAndSections(t *testing.T) {
	server := startTestServer(t)
	for _, call := range [][2]string{
		{"DescribeSubnets", "Filter.1.Name=vpc-id"}, {"DescribeSubnets", "Filter.1.Name=color"}, {"DescribeRouteTables"}, {"DescribeNothing"}, {"DescribeNothing"},
	} {
		requireResponse(t, server, "ec2:"+call[0], call[1])
	}
	expected := []string{"ec2:DescribeNothing: unknown operation", "ec2:DescribeRouteTables: " + errNoSection.message, "ec2:DescribeSubnets: unknown filter color"}
	if actual := server.ListUnexpectedCalls(); !slices.Equal(actual, expected) {
		t.Errorf("calls = %q, expected %q", actual, expected)
	}
	if actual := server.ListUnexpectedCalls("ec2:"); !slices.Equal(actual, slices.Delete(expected, 1, 2)) {
		t.Errorf("calls with expectedDenials = %q", actual)
	}
}

func TestInjectFaults_AffectsOnlySelectedCall(t *testing.T) {
	for fault, expected := range map[Fault]string{
		Denied:         `403 {"__type":"AccessDeniedException"`,
		Throttled:      `400 {"__type":"ThrottlingException"`,
		Unavailable:    `503 {"__type":"ServiceUnavailable"`,
		Expired:        `400 {"__type":"ExpiredTokenException"`,
		ServiceDeleted: `400 {"__type":"ServiceNotFoundException"`,
		DecryptDenied:  `400 {"__type":"NotAuthorizedException"`,
		Empty:          "200 ",
		Truncated:      "200 {",
	} {
		t.Run(string(fault), func(t *testing.T) {
			server := startTestServer(t)
			server.InjectFaults(func(permission string, count int) Fault {
				return map[bool]Fault{true: fault}[permission == "ecs:ListClusters" && count == 1]
			})
			normal := requireResponse(t, server, "ecs:ListClusters", "{}")
			actual, err := sendCall(t.Context(), server, "test", "ecs:ListClusters", "{}")
			if !strings.HasPrefix(actual, expected) || actual == normal || errors.Is(err, io.ErrUnexpectedEOF) != (fault == Truncated) {
				t.Errorf("response = %q, error = %v, expected the prefix %q", actual, err, expected)
			}
			if next := requireResponse(t, server, "ecs:ListClusters", "{}"); next != normal {
				t.Errorf("next response = %q, expected %q", next, normal)
			}
		})
	}
}

func TestInjectFaults_HangBlocksUntilCancellation(t *testing.T) {
	for action, parameters := range map[string]string{"ecs:ListClusters": "{}", Download: blobPath + computeDigest(imageConfigs["linux/amd64"])} {
		server := startTestServer(t)
		ctx, cancel := context.WithCancel(t.Context())
		server.InjectFaults(func(string, int) Fault {
			time.AfterFunc(20*time.Millisecond, cancel) // a response that is not blocked arrives first
			return Hang
		})
		if response, err := sendCall(ctx, server, "test", action, parameters); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: response = %q, error = %v, expected context.Canceled", action, response, err)
		}
	}
}

func TestTakeCallCounts_ResetsCounters(t *testing.T) {
	server := startTestServer(t)
	for _, action := range []string{"ec2:DescribeSubnets", "sts:GetCallerIdentity", "ec2:DescribeSubnets"} {
		requireResponse(t, server, action, "")
	}
	if actual, expected := server.TakeCallCounts(), (map[string]int{"ec2:DescribeSubnets": 2, "sts:GetCallerIdentity": 1}); !maps.Equal(actual, expected) {
		t.Errorf("counts = %v, expected %v", actual, expected)
	}
	if actual := server.TakeCallCounts(); len(actual) > 0 {
		t.Errorf("counts after reset = %v", actual)
	}
}

func TestAssumeRole_RequiresExternalIDAndSelectsFixture(t *testing.T) {
	const account = "222222222222"
	const role = "RoleArn=arn:aws:iam::" + account + ":role/audit"
	server := startTestServer(t, &AccountFixture{Account: account, Region: "us-east-1", ExternalID: "id", PageSize: 1, Clusters: []wireObject{{"clusterArn": "other"}}})
	if actual := requireResponse(t, server, "sts:AssumeRole", role); !strings.HasPrefix(actual, "403 ") {
		t.Errorf("response without ExternalId = %q", actual)
	}
	_, accessKey, _ := strings.Cut(requireResponse(t, server, "sts:AssumeRole", role+"&ExternalId=id"), "<AccessKeyId>")
	accessKey, _, _ = strings.Cut(accessKey, "<")
	if actual, err := sendCall(t.Context(), server, accessKey, "ecs:ListClusters", "{}"); err != nil || actual != `200 {"clusterArns":["other"]}` {
		t.Errorf("response = %q, error = %v", actual, err)
	}
}

func TestParseFixture_ShiftsTimestampsToCurrentTime(t *testing.T) {
	before := time.Now().Unix()
	fixture, err := ParseFixture([]byte(`{"recordedAt": 1000, "services": [{"desiredCount": 2, "events": [{"createdAt": 940}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	service := fixture.Services[0]
	if recordedAt := int64(service.lookupObjects("events")[0]["createdAt"].(float64)) + 60; recordedAt < before || recordedAt > time.Now().Unix() || service["desiredCount"] != 2.0 {
		t.Errorf("service = %v, expected an event of 60 seconds ago and desiredCount 2", service)
	}
}
