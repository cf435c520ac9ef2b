// Package awsclient provides credentials for each account, SDK clients, rate limits, retries and error messages.
package awsclient

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/stscreds"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go/logging"

	"ecsaudit/internal/arn"
	"ecsaudit/internal/output"
)

// MaxConcurrency is the maximum number of concurrent calls of one loader in one region.
const MaxConcurrency = 16

const (
	connectTimeout = 3 * time.Second
	// probeTimeout bounds an STS call, which is the first test of connectivity.
	probeTimeout = 20 * time.Second
	// responseHeaderTimeout bounds the wait for the headers of one response.
	responseHeaderTimeout = 20 * time.Second
)

// Role gives access to another account.
type Role struct {
	ARN        string
	ExternalID string
}

// Options configures a Session.
type Options struct {
	// Permitted lists the only calls that a client created from Config can make.
	Permitted []Call
	Profile   string
	// Region overrides the SDK's default region.
	Region string
	Roles  []Role
	// Prompt reads a line of input from the user. The default uses the terminal.
	Prompt func(prompt string) (string, error)
}

// Session holds the credentials, clients and rate limiters that calls share. It creates each on first use.
type Session struct {
	options Options
	// CallCount counts the calls that have finished.
	CallCount atomic.Int64

	base   lazy[aws.Config]
	caller stsCache[string]

	mutex  sync.Mutex
	roles  map[string]*assumedRole
	guards map[arn.Scope]*callGuard
	// clients maps a clientKey to its SDK client.
	clients sync.Map
}

type clientKey[Client any] struct{ scope arn.Scope }

type assumedRole struct {
	Role
	credentials stsCache[aws.CredentialsProvider]
}

type lazy[T any] struct {
	once  sync.Once
	value T
	err   error
}

func (l *lazy[T]) loadValue(load func() (T, error)) (T, error) {
	l.once.Do(func() { l.value, l.err = load() })
	return l.value, l.err
}

// NewSession validates options.Roles. It makes no call.
func NewSession(options Options) (*Session, error) {
	if options.Prompt == nil {
		options.Prompt = output.Prompt
	}
	session := &Session{
		options: options, roles: map[string]*assumedRole{}, guards: map[arn.Scope]*callGuard{},
	}
	for _, role := range options.Roles {
		account := arn.ParseScope(role.ARN).Account
		if account == "" {
			return nil, fmt.Errorf("%q is not a role's ARN; write arn:aws:iam::ACCOUNT:role/NAME", role.ARN)
		}
		if existing := session.roles[account]; existing != nil {
			if existing.ARN != role.ARN {
				return nil, fmt.Errorf("%s and %s are in one account; give one role for each account", existing.ARN, role.ARN)
			}
			role.ExternalID = cmp.Or(role.ExternalID, existing.ExternalID)
		}
		session.roles[account] = &assumedRole{Role: role}
	}
	return session, nil
}

// BaseConfig returns the configuration of the standard credential chain.
func (s *Session) BaseConfig(ctx context.Context) (aws.Config, error) {
	return s.base.loadValue(func() (aws.Config, error) {
		client := awshttp.NewBuildableClient().
			WithDialerOptions(func(dialer *net.Dialer) { dialer.Timeout = connectTimeout }).
			WithTransportOptions(func(transport *http.Transport) {
				transport.MaxIdleConnsPerHost = 4 * MaxConcurrency
				transport.ResponseHeaderTimeout = responseHeaderTimeout
			})
		var baseConfig aws.Config
		baseConfig, err := config.LoadDefaultConfig(ctx,
			config.WithSharedConfigProfile(s.options.Profile), config.WithRegion(s.options.Region),
			config.WithHTTPClient(client), config.WithLogger(logging.Nop{}), config.WithAppID("ecsaudit"),
			config.WithAssumeRoleCredentialOptions(func(options *stscreds.AssumeRoleOptions) {
				options.Client = profileRoleClient{options.Client, &baseConfig}
				s.configureMFA(options)
			}),
			config.WithWebIdentityRoleCredentialOptions(func(options *stscreds.WebIdentityRoleOptions) {
				if options.Client != nil { // the SDK first calls this without one
					options.Client = webIdentityClient{options.Client, &baseConfig}
				}
			}))
		if err != nil {
			return baseConfig, configurationError{err}
		}
		// Set after loading, so that the credential chain's own clients fail fast without a metadata service.
		baseConfig.Retryer = newRetryer
		if _, err = baseConfig.Credentials.Retrieve(ctx); err != nil {
			return baseConfig, credentialsError{err}
		}
		return baseConfig, nil
	})
}

// configureMFA sets a token provider that prompts for the code, if the profile has mfa_serial.
func (s *Session) configureMFA(options *stscreds.AssumeRoleOptions) {
	if options.SerialNumber == nil {
		return
	}
	options.Duration = cmp.Or(options.Duration, time.Hour) // the AWS CLI's default; the SDK's would prompt again after 15 minutes
	prompt := fmt.Sprintf("MFA code for %q: ", *options.SerialNumber)
	options.TokenProvider = func() (string, error) {
		code, err := s.options.Prompt(prompt)
		if err != nil || code == "" {
			return "", errNoMFACode
		}
		return code, nil
	}
}

// CallerAccount returns the account of the default credentials. It calls STS in region if the default region fails.
func (s *Session) CallerAccount(ctx context.Context, region string) (string, error) {
	base, err := s.BaseConfig(ctx)
	if err != nil {
		return "", err
	}
	return s.caller.loadValue(ctx, base, region, func(ctx context.Context, client *sts.Client) (string, error) {
		identity, err := client.GetCallerIdentity(ctx, nil)
		if err != nil {
			return "", err
		}
		return aws.ToString(identity.Account), nil
	})
}

// RoleAccounts returns the sorted accounts of Options.Roles.
func (s *Session) RoleAccounts() []string { return slices.Sorted(maps.Keys(s.roles)) }

// CanAccess reports whether the session has credentials for scope.Account.
func (s *Session) CanAccess(ctx context.Context, scope arn.Scope) (bool, error) {
	caller, err := s.CallerAccount(ctx, scope.Region)
	return err == nil && (caller == scope.Account || s.roles[scope.Account] != nil), err
}

// Config returns a rate-limited configuration with the credentials of scope.Account. It fails if there are none, because with another account's
// credentials every resource would appear deleted.
func (s *Session) Config(ctx context.Context, scope arn.Scope) (aws.Config, error) {
	caller, err := s.CallerAccount(ctx, scope.Region)
	if err != nil {
		return aws.Config{}, err
	}
	base, _ := s.BaseConfig(ctx) // CallerAccount has loaded it
	scopedConfig := base
	scopedConfig.Region = scope.Region
	if role := s.roles[scope.Account]; role != nil {
		scopedConfig.Credentials, err = role.credentials.loadValue(ctx, base, scope.Region, role.assumeRole)
		if err != nil {
			return aws.Config{}, err
		}
	} else if caller != scope.Account {
		return aws.Config{}, accountMismatchError{caller}
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.guards[scope] == nil {
		s.guards[scope] = newCallGuard(s.options.Permitted, &s.CallCount)
	}
	scopedConfig.APIOptions = append(slices.Clone(scopedConfig.APIOptions), s.guards[scope].installMiddleware)
	return scopedConfig, nil
}

// Client returns the SDK client for scope. It calls newClient with the result of Config on first use.
func (s *Session) Client[Client, Options any](ctx context.Context, scope arn.Scope, newClient func(aws.Config, ...func(*Options)) *Client) (*Client, error) {
	key := clientKey[Client]{scope}
	client, ok := s.clients.Load(key)
	if !ok {
		config, err := s.Config(ctx, scope)
		if err != nil {
			return nil, err
		}
		client, _ = s.clients.LoadOrStore(key, newClient(config))
	}
	return client.(*Client), nil
}

// ResetFailures closes every circuit breaker and discards the cached STS errors, so that those calls are made again.
// It keeps the credentials, clients and rate limiters.
func (s *Session) ResetFailures() {
	s.caller.resetFailures()
	for _, role := range s.roles {
		role.credentials.resetFailures()
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, guard := range s.guards {
		for _, breaker := range guard.actions {
			breaker.recordResult(nil)
		}
	}
}

func (r Role) assumeRole(ctx context.Context, client *sts.Client) (aws.CredentialsProvider, error) {
	provider := aws.NewCredentialsCache(stscreds.NewAssumeRoleProvider(client, r.ARN, func(options *stscreds.AssumeRoleOptions) {
		options.RoleSessionName = "ecsaudit"
		if r.ExternalID != "" {
			options.ExternalID = &r.ExternalID
		}
	}))
	_, err := provider.Retrieve(ctx)
	return provider, err
}
