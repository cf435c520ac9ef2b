package model

// Redacted is a document without secret or sensitive values. Users' rules, reports and `ecsaudit input` accept only this type.
// Outside tests, only package redact constructs one.
type Redacted struct{ *Document }
