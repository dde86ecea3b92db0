package integration

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/base64"
	"encoding/pem"
	"fmt"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kgo"

	"partitioner/integration/harness"
)

// selfSigned returns the files of a certificate that serves as authority, broker and client, and of its key.
func selfSigned(t *testing.T) (certificate, key, both string) {
	private, _ := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	template := &x509.Certificate{
		Subject: pkix.Name{CommonName: "app"}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore: time.Now().Add(-time.Hour), NotAfter: time.Now().Add(time.Hour), IsCA: true, BasicConstraintsValid: true,
	}
	signed, err := x509.CreateCertificate(rand.Reader, template, template, &private.PublicKey, private)
	if err != nil {
		t.Fatal(err)
	}
	encoded, _ := x509.MarshalPKCS8PrivateKey(private)
	certificate, key = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})), string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded}))
	return harness.File(t, "cert.pem", certificate), harness.File(t, "key.pem", key), harness.File(t, "both.pem", key+certificate)
}

func TestSecurity(t *testing.T) {
	const password, wrongPassword = "s3cret-horse", "wr0ng-battery"
	certificate, key, both := selfSigned(t)
	port := harness.FreePorts(t, 4)
	sasl, mutual := harness.Loopback(port+2), harness.Loopback(port+3)
	modules := "listener.name.sasl_ssl.%s.sasl.jaas.config=org.apache.kafka.common.security.%s required %s;"
	k := harness.StartBroker(t, port,
		fmt.Sprintf("listeners=PLAINTEXT://%s,CONTROLLER://%s,SASL_SSL://%s,SSL://%s", harness.Loopback(port), harness.Loopback(port+1), sasl, mutual),
		"listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL",
		"ssl.keystore.type=PEM", "ssl.keystore.location="+both, "ssl.truststore.type=PEM", "ssl.truststore.location="+certificate,
		"listener.name.ssl.ssl.client.auth=required", "ssl.principal.mapping.rules=RULE:^CN=(.*)$/$1/",
		"sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-256,SCRAM-SHA-512,OAUTHBEARER",
		fmt.Sprintf(modules, "plain", "plain.PlainLoginModule", `user_app="`+password+`"`),
		fmt.Sprintf(modules, "scram-sha-256", "scram.ScramLoginModule", ""), fmt.Sprintf(modules, "scram-sha-512", "scram.ScramLoginModule", ""),
		fmt.Sprintf(modules, "oauthbearer", "oauthbearer.OAuthBearerLoginModule", `unsecuredLoginStringClaim_sub="broker"`),
		"authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer", "super.users=User:ANONYMOUS")
	for _, mechanism := range []kadm.ScramMechanism{kadm.ScramSha256, kadm.ScramSha512} {
		if _, err := k.Admin.AlterUserSCRAMs(t.Context(), nil, []kadm.UpsertSCRAM{{User: "app", Mechanism: mechanism, Iterations: 4096, Password: password}}); err != nil {
			t.Fatal(err)
		}
	}
	k.CreateTopic("in", 1)
	tls := fmt.Sprintf("tls: {ca: %q}", certificate)
	login := func(mechanism, secret string) string {
		return fmt.Sprintf("brokers: %q, %s, sasl: {mechanism: %s, username: app, password: %s}", sasl, tls, mechanism, secret)
	}
	start := func(kafka string, command ...string) *harness.Process {
		config := "kafka: {" + kafka + "}\npipelines: [{name: job, from: {topic: in, format: json}, to: {topic: out}}]"
		return k.Start(append(command, "-c", harness.File(t, "secure.yaml", config))...)
	}
	refused := func(kafka, want string) {
		t.Helper()
		run := start(kafka, "run", "--until-end")
		if status, log := run.Wait(), run.Log(); status != 1 || strings.Count(log, want) != 1 || strings.Contains(log, password) || strings.Contains(log, wrongPassword) {
			t.Errorf("exit status %d, want 1 and %q once:\n%s", status, want, log)
		}
	}
	scram := login("SCRAM-SHA-512", password)
	refused(login("SCRAM-SHA-512", wrongPassword), "Kafka refused the credentials")
	refused(login("PLAIN", wrongPassword), "Kafka refused the credentials")
	refused(strings.Replace(scram, tls, "tls: true", 1), "certificate is not trusted")
	refused(fmt.Sprintf("brokers: %q, %s", mutual, tls), "client certificate")

	// These are the ACLs that docs/operations.md lists. Each that is missing is named, by run and by check.
	k.Produce("in", kgo.StringRecord("0"))
	for _, missing := range []struct {
		message string
		acl     *kadm.ACLBuilder
	}{
		{"describing topic in", kadm.NewACLs().Topics("in").Operations(kadm.OpDescribe)},
		{"allow Read on the group", kadm.NewACLs().Groups("job").Operations(kadm.OpRead)},
		{"topic job.dead-letters", kadm.NewACLs().Topics("job.").Operations(kadm.OpCreate, kadm.OpWrite)},
		{"allow Write on the transactional ids", kadm.NewACLs().TransactionalIDs("job").Operations(kadm.OpWrite)},
		{"reading topic in", kadm.NewACLs().Topics("in").Operations(kadm.OpRead)},
		{"describing topic out", kadm.NewACLs().Topics("out").Operations(kadm.OpDescribe)},
		{"creating topic out", kadm.NewACLs().Topics("out").Operations(kadm.OpCreate)},
		{"writing to topic out", kadm.NewACLs().Topics("out").Operations(kadm.OpWrite)},
	} {
		refused(scram, missing.message)
		if check := start(scram, "check", "--online"); check.Wait() == 0 {
			t.Errorf("check --online passes, though run fails at %q", missing.message)
		}
		if _, err := k.Admin.CreateACLs(t.Context(), missing.acl.Allow("User:app").ResourcePatternType(kadm.ACLPatternPrefixed)); err != nil {
			t.Fatal(err)
		}
		time.Sleep(300 * time.Millisecond) // until the broker applies it
	}
	start(scram, "check", "--online").Succeeds()

	part := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) + "." }
	token := part(`{"alg":"none"}`) + part(fmt.Sprintf(`{"sub":"app","iat":%d,"exp":%d}`, time.Now().Unix()-60, time.Now().Unix()+3600))
	for i, kafka := range []string{
		scram, login("SCRAM-SHA-256", password), login("PLAIN", password),
		fmt.Sprintf("brokers: %q, %s, sasl: {mechanism: OAUTHBEARER, token: %q}", sasl, tls, token),
		fmt.Sprintf("brokers: %q, tls: {ca: %[2]q, cert: %[2]q, key: %q}", mutual, certificate, key),
	} {
		start(kafka, "run", "--until-end").Succeeds()
		if got := len(k.Read("out")); got != i+1 {
			t.Errorf("%d outputs after %s", got, kafka)
		}
		k.Produce("in", kgo.StringRecord("0"))
	}
}
