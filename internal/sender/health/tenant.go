package health

import "strings"

// The sender words its errors for the operator. These take out of them what is about the operator's side alone.

// ForTenant returns a reason for a hold, or a test's error, as a tenant may see it. One about a secret, a key, a payload
// that cannot be read or a replica's limits names the server's files and settings, and only the operator can mend it.
func ForTenant(reason string) string {
	isOwn := strings.Contains(reason, " cannot be read") || strings.Contains(reason, "this replica ")
	if isOwn && !strings.HasPrefix(reason, "the receiver") {
		return "nothing can be sent at the moment, for a reason on the sender's side; what is waiting is kept"
	}
	return ErrorForTenant(reason)
}

// ErrorForTenant returns a text that ends with an attempt's error, without the address of the operator's proxy or advice
// on settings.
func ErrorForTenant(text string) string {
	for _, proxy := range []string{"proxyconnect tcp", "socks connect tcp"} {
		if before, _, found := strings.Cut(text, proxy); found {
			return before + "no connection could be made"
		}
	}
	text, _, _ = strings.Cut(text, "; an operator can ")
	text, _, _ = strings.Cut(text, "; only the operator's ")
	return text
}
