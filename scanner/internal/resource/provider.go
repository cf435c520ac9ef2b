package resource

// Provider is one configuration of the AWS provider in a plan. A value that is neither a constant nor a root variable is empty.
type Provider struct {
	Region string
	// Account comes from assume_role or allowed_account_ids.
	Account string
	// OwnCredentials is true if the provider sets a profile, an access key or a role.
	OwnCredentials bool
}
