package redact

import (
	"regexp"
	"strings"
	"testing"
)

func mustNew(t testing.TB, rules Rules) *Redactor {
	t.Helper()

	r, err := New(rules)
	if err != nil {
		t.Fatal(err)
	}

	return r
}

// marks finds «kind|secret» in an example.
var marks = regexp.MustCompile(`(?s)«(\w+)\|(.*?)»`)

// unmark returns an example's input and what must become of it.
func unmark(example string) (input, want string) {
	return marks.ReplaceAllString(example, "$2"), marks.ReplaceAllString(example, "[REDACTED:$1]")
}

// noise returns n characters of a made-up key.
func noise(n int) string { return strings.Repeat("q7Zx2Lm9Rb4Tk", n)[:n] }

func secretExamples() []string {
	pem := func(edge string) string { return "-----" + edge + " RSA PRIVATE" + " KEY-----" }
	lines := "MII" + noise(61) + "\n" + noise(64) + "\n" + noise(10) + "=="

	return []string{
		"Use «aws_access_key|AKIA" + "Q7ZX2LM9RB4TK5WD» please",
		"«google_api_key|AIza" + noise(35) + "»",
		"«google_oauth|ya29." + noise(60) + "».",
		"key «openai_key|sk-" + "proj-" + noise(40) + "_-" + noise(20) + "», ok",
		"«api_key|sk-" + noise(48) + "»",
		"«anthropic_key|sk-" + "ant-api03-" + noise(90) + "»",
		"token «github_token|ghp_" + noise(36) + "»\nSet-Cookie: «cookie|sid=" + noise(19) + "; Path=/; HttpOnly»\r\nAge: 1",
		"«github_token|github_" + "pat_" + noise(22) + "_" + noise(59) + "»",
		"«gitlab_token|glpat" + "-" + noise(20) + "»",
		"«slack_token|xoxb" + "-1234567890-1234567890-" + noise(24) + "»",
		"«stripe_key|sk_" + "live_" + noise(24) + "»",
		"(«huggingface_token|hf_" + noise(34) + "»)",
		"«npm_token|npm_" + noise(36) + "»",
		"«azure_secret|abc8Q" + "~" + noise(34) + "»",
		"«azure_key|" + noise(52) + "JQQJ" + "99" + noise(26) + "»",
		"«jwt|eyJ" + noise(30) + ".eyJ" + noise(50) + "." + noise(43) + "».",
		"cut «jwt|eyJ" + noise(30) + ".eyJzd»",
		"https://api.telegram.org/bot«telegram_token|123456789:" + "AA" + noise(33) + "»/getMe",
		"«discord_token|MTA" + noise(23) + "." + noise(6) + "." + noise(38) + "»",
		"https://hooks.slack.com" + "/services/«webhook_url|T01/B02/" + noise(24) + "»",
		"https://discord.com" + "/api/webhooks/«webhook_url|1234/" + noise(68) + "»",
		`printed\n«github_token|ghp_` + noise(36) + `»\nmore`,
		"\x1b[32m«github_token|ghp_" + noise(36) + "»\x1b[0m",

		"«private_key|" + pem("BEGIN") + "\n" + lines + "\n" + pem("END") + "»\nafter",
		"«private_key|" + pem("BEGIN") + `\n` + strings.ReplaceAll(lines, "\n", `\n`) + `\n` + pem("END") + `»\n`,
		"«private_key|" + pem("BEGIN") + "\n" + lines[:70] + "»",
		"«private_key|" + pem("BEGIN") + "\n" + lines[:129] + "»\n[output truncated]",
		"«private_key|" + pem("BEGIN") + "\n  2\t" + noise(64) + "\n  3\t" + noise(64) + "»",
		"$ tail id_rsa\n«private_key|" + lines + "\n" + pem("END") + "»",

		"Authorization: Bearer «authorization|" + noise(20) + "»",
		`curl -H "Authorization: Basic «authorization|YW5uOmh1bnRlcg==»" localhost`,
		"sent Bearer «bearer_token|" + noise(20) + "».",
		"sent Basic «basic_auth|YW5uOmh1bnRlcg==»",
		`curl -H 'Cookie: «cookie|a=1; sid="x9"; b=2»' localhost`,
		"postgres://ann:«password|p@ss:w0rd»@db:5432/app",
		"https://ann:«password|pa/ss»@host/a and https://ann:«password|pässe»@host",
		"redis://:«password|hunter»@cache",
		"https://h/x?api_key=«api_key|abcdef»&page=2",
		"https://h/x?sv=1&sig=«url_signature|" + noise(40) + "%3D»&se=2",
		"Server=db;User Id=ann;Password=«password|hunter»;Encrypt=true",
		"AccountName=a;AccountKey=«api_key|" + noise(60) + "==»;EndpointSuffix=x",
		"export DB_PASSWORD=«password|hunter»\nPGPASSWORD='«password|two words»' psql",
		"aws_secret_access_key = «secret|" + noise(20) + "/" + noise(19) + "»",
		"MAPS_KEY=«api_key|" + noise(24) + "»",
		"db:\n  password: «password|hunter»\n  port: 5432",
		"- name: DB_PASSWORD\n  value: «password|hunter2»",
		"X-Api-Key: «api_key|" + noise(12) + "»",
		"API key: «api_key|" + noise(12) + "»",
		"login --password «password|hunter2» --token=«token|" + noise(12) + "» -v",
		"curl -u ann:«password|hunter» localhost",
		"mysql -u root -p«password|hunter2» app",
		"CREATE USER ann IDENTIFIED BY '«password|hunter»'",
		"CREATE ROLE ann PASSWORD '«password|hunter2»';",
		`connect(user="ann", password="«password|a \"b\" c»")`,
		`password: str = "«password|hunter»"`,
		`headers["Authorization"] = "«authorization|Token abc»"`,
		"<password>«password|hunter»</password>",
		"Authorization: Bearer «authorization|abc.def.ghi»",
		"https://h/x?token=«token|abcdefgh»&key=«api_key|" + noise(24) + "»",
		"User: ann\nPassword: «password|swordfish»\n",
		"password: «password|päss'w0rt»",
		"password: |-\n  «password|hunter2»\n",
		"machine h login ann password «password|hunter2»",
		"ENV API_KEY «api_key|" + noise(12) + "»",
		"My password is «password|hunter2».",
		"**Password:** «password|Tr0ub4dor&3»",

		`Authorization: «authorization|Digest username="ann", response="` + noise(32) + `"»` + "\nHost: a",
		`["` + pem("BEGIN") + `\n", "«private_key|` + noise(64) + `\n»", "` + pem("END") + `"]`,
		`{"«github_token|ghp_` + noise(36) + `»": "account17"}`,
		`{"user": "ann", "auth": {"password": "«password|correct-horse-9»"}, "max_tokens": 50}`,
		`{"a":[{"apiKey":"«api_key|x\"y\\»"}],"n":12345678901234567890,"t":"\u00e9<"}`,
		`{"args":"{\"client_secret\":\"«secret|a\\nb»\",\"n\":1.50}"}`,
		`{"out":"line\n«github_token|ghp_` + noise(36) + `»\nline"}`,
		`{"pass\u0077ord":"«password|y»","url":"redis:\/\/a:«password|b\u0026c»@h"}`,
		`{"user":"ann","password":"«password|cut of»`,
		`ord\": 1, \"password\": \"«password|hunter»\", \"n`,
		`Result: {'user': "o'neil", 'token': '«token|` + noise(12) + `»', 'ok': True} done`,
		`{'at': datetime(2024, 1, 2), 'password': '«password|hunter»'}`,
		`{"authorization":["«authorization|Bearer x»"],"accept":["a"]}`,
		`{"password":{"old":"«password|a»","new":"«password|b»"}}`,
		`{"cookies":{"sid":"«cookie|` + noise(12) + `»","theme":"dark"}}`,
		`[{"name":"DB_PASSWORD","value":"«password|x1»"},{"name":"HOST","value":"db"}]`,
		`{"key":"db.password","value":{"stringValue":"«password|x1»"}}`,

		`{"set-cookie":"[\"«cookie|sid=1; Path=/»\"]"}`,
		`{ 'set-cookie': [ '«cookie|a=1»', '«cookie|b=2»' ], age: 1 }`,
		"headers: {\n  cookie: [\n    '«cookie|a=1»'\n  ]\n}",
		`API_KEYS = ["«api_key|abc»", "«api_key|def»"]; get(auth=("ann", "«secret|hunter2»"))`,
		`get(url, cookies={"sid": "«cookie|` + noise(12) + `»"})`,
		`{"argv":["run","--password","«password|hunter»","--api-key","--token","«token|` + noise(12) + `»","x"]}`,
		`run(["login", "--password", "«password|hunter»", host])`,
		`["aws","configure","set","aws_secret_access_key","«secret|` + noise(40) + `»"]`,
		`{"headers":[["Accept","a1b2c3d4"],["Authorization","«authorization|hunter2»"],["Cookie","«cookie|a=1»"]]}`,
		`{"raw":["Host","h","Authorization","«authorization|Token abc»","X-Api-Key","«api_key|` + noise(20) + `»"]}`,
		`[(b'host', b'h'), (b'x-api-key', b'«api_key|hunter2»')]`,
		`sent [(b'x-api-key', b'«api_key|hunter2»')]`,
		`headers.set("x-api-key","«api_key|hunter2»"); define('DB_PASSWORD', '«password|secret123»');`,
		"DB_PASSWORD_PROD=«password|hunter» API_KEY_V2=«api_key|abc» GH_TOKEN_STAGING_2=«token|abc»",
		"API_KEY_MAPS=«api_key|" + noise(20) + "»\nDB_PASSWORD_PROD_EU=«password|" + noise(20) + "»",
		`{"clientSecretOld":"«secret|a»","api_key_value":"«api_key|b»"}`,
		"git clone https://«token|" + noise(24) + "»@github.com/a/b https://«token|" + noise(24) + "»:@h",
		"https://«github_token|ghp_" + noise(36) + "»@github.com",
		`curl -b "«cookie|sid=1; a=b»" h; curl -s -b «cookie|sid=1» h`,
		`curl --cookie "«cookie|sid=1»" h; curl --cookie «cookie|sid=1» h`,
		"curl h \\\n  -H 'accept: a;q=1' \\\n  -b '«cookie|sid=1»' \\\n  -v",
		"redis-cli -h cache -a «password|hunter» ping",
		"aws configure set aws_secret_access_key «secret|" + noise(20) + "/" + noise(19) + "» --profile a",
		"setx DB_PASSWORD «password|hunter2»\nset -gx API_KEY «api_key|" + noise(20) + "»",
		`<add key="Password" value="«password|hunter»"/><add key="Host" value="db"/>`,
		"<name>db.password</name>\n<value>«password|hunter»</value>",
		`Env(name="DB_PASSWORD", value="«password|hunter»"), {name: 'api_key', value: '«api_key|abc»'}`,
		"name  = \"DB_PASSWORD\"\nvalue = \"«password|hunter»\"",
		"\x1b[32mpassword\x1b[0m=\x1b[35m«password|hunter2»\x1b[0m ok",
		"API_\x1b[01;31m\x1b[KKEY\x1b[m\x1b[K=«api_key|abc»",
		"{\x1b[34;1m\"password\"\x1b[0m: \x1b[0;32m\"«password|a b»\"\x1b[0m}",
		"key\x1b[1m«github_token|ghp_" + noise(36) + "»",
	}
}

func harmlessExamples() []string {
	return []string{
		"",
		`{"max_tokens": 50, "input_tokens": "12345678", "token_count": 7, "tokenizer": "cl100k_base"}`,
		`{"next_page_token": "` + noise(30) + `", "nextPageToken": "` + noise(30) + `", "eos_token": "<|im_end|>"}`,
		`{"password_policy": "12 characters", "has_password": true, "password": null, "secret": ""}`,
		`{"properties": {"password": {"type": "string", "description": "What to log in with", "minLength": 1000}},
			"required": ["password", "username"]}`,
		`{"password": {"anyOf": [{"type": "string"}, {"type": "null"}], "title": "Pass Word"}}`,
		`{"name": "password", "description": "Letters and digits"}`,
		`{"password": "The password of the account"}`,
		`{"token": "understanding", "logprob": -0.1}`,
		`{"key": "` + noise(30) + `", "public_key": "pk-lf-` + noise(30) + `", "api_key": "pk-lf-` + noise(30) + `"}`,
		`{"cookie": "chocolate chip", "credentials": "include", "pwd": "/home/ann"}`,
		`password = os.environ["X"]`,
		`password = getpass.getpass("Password: ")`,
		`name = input("Enter password: ") + input("Again: ")`,
		`print("password: " + password + "!")`,
		"token = next(tokens)",
		"--- PASS: TestRead2/gzip (0.00s)",
		`{"FAIL_TO_PASS": ["tests/test_io.py::test_utf8"], "generate_password": 2, "private_key": "certs/server.pem"}`,
		"arn:aws:secretsmanager:us-west-2:123456789012:secret:billing-3QNDmM",
		"cfg.ClientAuth = RequireAnyClientCert\nself.password2 = new_password2\nSET_PASSWD = 0x216",
		`env = append(env, "PWD="+dir)`,
		"self.password = password",
		"connect(password=password, api_key=args.key, token=tok)",
		"def login(user: str, password: str, token: Optional[str] = None):",
		"class Login:\n    password: SecretStr\n    api_key: string",
		"if password == 'abc123':",
		"password: ${PASSWORD}\nPASSWORD=$PASSWORD\ntoken: {{ secrets.TOKEN }}\nAPI_KEY=<your key>",
		"Authorization: Bearer $TOKEN",
		`{"Authorization": f"Bearer {token}"}`,
		"OPENAI_API_KEY=your-api-key-here",
		"PWD=/home/ann",
		`{"/reset-password": {"post": {"summary": "Sends a link"}}}`,
		"class Session:\n    token: OAuth2Token",
		"Send an Authorization: Bearer header, as in Authorization: Bearer ACCESS_TOKEN",
		"http://localhost:3000/@ann, http://[::1]:80/@ann, http://host:{port}/@ann",
		"postgres://ann:${PASSWORD}@db and http://localhost:8080?to=ann@example.com",
		"A password is required. The password: it must be long. Your password is case-sensitive.",
		"Bearer tokens are sent in a header. Basic understanding helps. The secret: patience.",
		"Cookie: a small file that a site stores",
		"pip install sk-learn-is-not-the-package-name; task-" + noise(30),
		"mkdir -p a; docker run -u 1000:1000 x; mysql -u root -p app",
		`if s.startswith("-----BEGIN PRIVATE` + ` KEY-----") and s.endswith("-----END PRIVATE` + ` KEY-----"):`,
		`{"required": ["password", "address1"], "rows": [["password", "email"], ["password", "varchar(255)"]]}`,
		`fields = ("password", "password2"); get("token", "default"); option("--api-key", "api_key", "-k")`,
		`["psql", "--no-password", "app", "--password", "--verbose", "--max-tokens", "100000"]`,
		"PASSWORD_MIN_LENGTH=12 API_KEY_HEADER=X-Key2 SECRET_KEY_ID=" + noise(20) + " PASSWORD_HASH=" + noise(20),
		"PUBLIC_KEY_PROD=" + noise(20) + " TOKEN_MINT=" + noise(20) + " MAX_TOKENS_PROD=100000",
		`["NSHTTPCookie", "NSHTTPCookieStorage"]` + "\n#define SHA2_initSecret SHA2_initSecret_avx512",
		"ssh://" + noise(24) + "@h, https://first-last-2024@dev.azure.com/a",
		"curl -b cookies.txt h; git checkout -b a=b; ls -a b; curl -b \"sid=$SID\" h",
		"Set the api_key parameter2 first, then set token limit10.",
		`<input name="password" value=""/><add key="Password" value="${PASSWORD}"/>`,
		"\x1b[32mpassword\x1b[0m: \x1b[1mrequired\x1b[0m \x1b[",
		"ann@example.com, +1 415 555 0132",
	}
}

func TestSecretsGo(t *testing.T) {
	r := mustNew(t, Rules{})

	for _, example := range secretExamples() {
		if input, want := unmark(example); r.Text(input) != want {
			t.Errorf("Text(%q)\n got %q\nwant %q", input, r.Text(input), want)
		}
	}
}

func TestLookalikesStay(t *testing.T) {
	r := mustNew(t, Rules{})

	for _, text := range harmlessExamples() {
		if got := r.Text(text); got != text {
			t.Errorf("Text(%q)\n got %q", text, got)
		}
	}
}
