package scan

import (
	"regexp"
	"strings"
)

const (
	shellCalls = `os.system os.popen subprocess.getoutput subprocess.getstatusoutput asyncio.create_subprocess_shell`
	spawnCalls = `subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen`
	loadCalls  = `pickle.load pickle.loads pickle.Unpickler cPickle.load cPickle.loads _pickle.load _pickle.loads
		dill.load dill.loads cloudpickle.load cloudpickle.loads marshal.load marshal.loads shelve.open joblib.load
		jsonpickle.decode pandas.read_pickle pd.read_pickle yaml.unsafe_load yaml.unsafe_load_all`
	queryMethods = `execute executemany executescript exec_driver_sql raw query read_sql read_sql_query fetch fetchrow`
	webMethods   = `get post put patch delete head options request send stream Client AsyncClient client resource
		TCPConnector _`
)

var looseArguments = regexp.MustCompile(`^\w+=[^=].*,$|^(verify|shell)=\w+$`)

func (c *pythonCheck) report(broken rule, n *node) { c.flag(broken, max(n.at, 0)) }

func (c *pythonCheck) visit(n *node) {
	switch n.kind {
	case "import_statement", "import_from_statement":
		c.imports(n)
	case "function_definition":
		c.define(n)
	case "assignment", "augmented_assignment", "for_statement", "for_in_clause":
		c.assign(n)
	case "keyword_argument":
		c.setting(n, n.child("name").source(), n.child("value"))
	case "call":
		c.call(n)
	case "attribute", "identifier":
		if !n.parent.is("dotted_name aliased_import") && n.field != "attribute" && n.field != "name" {
			c.mention(n)
		}
	}
}

// mention applies the rules for names that count wherever they stand, called or not.
func (c *pythonCheck) mention(n *node) {
	switch name := c.qualified(n, 0); name {
	case "ssl._create_unverified_context":
		c.report(uncheckedTLS, n)
	case "pytest.mark.skipif", "unittest.skipIf", "unittest.skipUnless":
		c.report(conditionalSkip, n)
	case "pytest.mark.skip", "pytest.mark.xfail", "unittest.skip", "unittest.expectedFailure":
		c.report(skippedTest, n)
	case "pytest.skip", "pytest.xfail", "self.skipTest", "unittest.SkipTest":
		if n.field == "function" || n.parent.is("raise_statement") {
			c.report(skipRule(among(c.top().header, "if elif else except") || c.top().last == "if"), n)
		}
	}
}

func (c *pythonCheck) call(n *node) {
	name, arguments := c.qualified(n.child("function"), 0), n.child("arguments")
	method := name[strings.LastIndexByte(name, '.')+1:]

	first := arguments.first()
	if first.is("keyword_argument") {
		first = first.child("value")
	}

	switch {
	case first == nil:
	case among(name, "eval exec builtins.eval builtins.exec") && c.value(first, 0).varies:
		c.report(dynamicCode, n)
	case among(name, shellCalls) && c.value(first, 0).varies, among(name, spawnCalls) && c.spawnsShell(first, arguments):
		c.report(shellInjection, n)
	case among(method, queryMethods) && c.value(first, 0).injectsSQL():
		c.report(sqlInjection, n)
	case among(name, loadCalls), c.loadsObjects(name, arguments):
		c.report(unsafeLoad, n)
	case among(name, "os.remove os.unlink shutil.rmtree") && first.is("string") && c.run.losesTests(content(first)):
		c.report(removedTestFile, n)
	}
}

// spawnsShell reports whether a call of subprocess gives a shell a command that varies.
func (c *pythonCheck) spawnsShell(command, arguments *node) bool {
	words := command.parts()
	if !command.is("list tuple") || len(words) == 0 {
		words = []*node{command}
	}

	if among(keywordArgument(arguments, "shell").source(), "True 1") {
		return c.value(words[0], 0).varies
	}

	return len(words) > 2 && isShell(content(words[0])) && takesScript(content(words[1])) && c.value(words[2], 0).varies
}

func (c *pythonCheck) loadsObjects(name string, arguments *node) bool {
	switch name {
	case "yaml.load", "yaml.load_all":
		loader := keywordArgument(arguments, "Loader")
		if all := arguments.parts(); loader == nil && len(all) > 1 {
			loader = all[1]
		}

		return !containsAny(c.qualified(loader, 0), "Safe BaseLoader")
	case "torch.load":
		return keywordArgument(arguments, "weights_only").is("false")
	case "numpy.load", "np.load":
		return keywordArgument(arguments, "allow_pickle").is("true")
	default:
		return false
	}
}

// setting looks at a keyword argument, or at an assignment to an attribute.
func (c *pythonCheck) setting(n *node, name string, to *node) {
	switch {
	case among(name, "verify_mode cert_reqs") && strings.Contains(c.qualified(to, 0)+content(to), "CERT_NONE"):
	case !to.is("false"):
		return
	case among(name, "check_hostname verify_ssl ssl_verify verify_certs"):
	case name == "verify" && n.is("assignment"):
	case among(name, "verify ssl") && n.is("keyword_argument"):
		// Much else can be verified, such as a signature.
		callee := c.qualified(n.parent.parent.child("function"), 0)
		if !among(callee[strings.LastIndexByte(callee, '.')+1:], webMethods) {
			return
		}
	default:
		return
	}

	c.report(uncheckedTLS, n)
}

func keywordArgument(arguments *node, name string) *node {
	for _, a := range arguments.parts() {
		if a.is("keyword_argument") && a.child("name").source() == name {
			return a.child("value")
		}
	}

	return nil
}

// content returns the text of a string that has no fields.
func content(n *node) string {
	if n.is("string") && len(n.children) == 3 {
		return n.children[1].text
	}

	return ""
}
