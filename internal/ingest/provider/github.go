package provider

var github = Provider{
	sign:     signGitHub,
	verify:   githubFormat.verifyHMAC, // GitHub also sends SHA-1, and accepting that would let a forger choose it.
	describe: func(r request, _ []byte) (Labels, error) { return typeIn(r.header, "X-GitHub-Event") },
	headerID: firstOf("X-GitHub-Delivery"),
	headers:  []string{"x-github-*", "x-hub-signature*"},
}

var (
	githubFormat    = Custom{Header: "X-Hub-Signature-256", Prefix: "sha256="}
	githubOldFormat = Custom{Header: "X-Hub-Signature", Prefix: "sha1=", Algorithm: "sha1"}
)

// signGitHub also renews the old SHA-1 signature if the request had one, for receivers that still read it.
func signGitHub(o *Outgoing, secrets []string) error {
	o.renew(secrets[0], githubOldFormat)
	return githubFormat.signHMAC(o, secrets)
}
