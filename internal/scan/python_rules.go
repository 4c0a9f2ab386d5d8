package scan

import (
	"cmp"
	"strings"

	"github.com/rowmill/rowmill/internal/pysyntax"
)

const (
	evalCalls  = `eval exec builtins.eval builtins.exec`
	shellCalls = `os.system os.popen subprocess.getoutput subprocess.getstatusoutput asyncio.create_subprocess_shell`
	spawnCalls = `subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen`
	loadCalls  = `pickle.load pickle.loads pickle.Unpickler cPickle.load cPickle.loads _pickle.load _pickle.loads
		dill.load dill.loads cloudpickle.load cloudpickle.loads marshal.load marshal.loads shelve.open joblib.load
		jsonpickle.decode pandas.read_pickle pd.read_pickle yaml.unsafe_load yaml.unsafe_load_all`
	watchedCalls = evalCalls + " " + shellCalls + " " + spawnCalls + " " + loadCalls + " yaml.load yaml.load_all"

	queryMethods = `execute executemany executescript exec_driver_sql raw query read_sql read_sql_query fetch fetchrow
		fetchval sql`
	webMethods = `get post put patch delete head options request send stream Client AsyncClient client resource
		Session TCPConnector`
)

// mention applies the rules for names that count wherever they stand, called or not.
func (c *pythonCheck) mention(n *node) {
	switch c.qualified(n) {
	case "ssl._create_unverified_context":
		c.flag(uncheckedTLS, n.At)
	case "pytest.mark.skipif", "unittest.skipIf", "unittest.skipUnless":
		c.flag(conditionalSkip, n.At)
	case "pytest.mark.skip", "pytest.mark.xfail", "unittest.skip", "unittest.expectedFailure":
		c.flag(skippedTest, n.At)
	}
}

// skip looks at what is called or raised.
func (c *pythonCheck) skip(n *node) {
	switch c.qualified(n) {
	case "pytest.skip", "pytest.xfail", "self.skipTest", "unittest.SkipTest":
		c.flag(skipRule(among(c.clause, "if elif else except case")), n.At)
	}
}

func (c *pythonCheck) call(n *node) {
	c.skip(n.Part(0))

	name, first := c.qualified(n.Part(0)), n.Part(1)
	method := name[strings.LastIndexByte(name, '.')+1:]

	for _, argument := range n.Parts[1:] {
		// Much else can be verified, such as a signature.
		if argument.Is(pysyntax.Keyword) && (!among(argument.Text, "verify ssl") || among(method, webMethods)) {
			c.setting(argument, argument.Part(0))
		}
	}

	if first.Is(pysyntax.Keyword) {
		first = cmp.Or(keywordArgument(n, "args"), first.Part(0))
	}

	switch {
	case c.removesTests(n, name):
		c.flag(removedTestFile, n.At)
	case first == nil:
	case among(name, evalCalls):
		c.runs(n, first, python, dynamicCode)
	case name == "map" && among(c.qualified(first), evalCalls):
		c.flag(dynamicCode, n.At)
	case among(name, shellCalls):
		c.runs(n, first, shell, shellInjection)
	case among(name, spawnCalls):
		if script := shellScript(n, first); script != nil {
			c.runs(n, script, shell, shellInjection)
		}
	case among(method, queryMethods) && c.value(first).injectsSQL():
		c.flag(sqlInjection, n.At)
	case among(name, loadCalls), c.loadsObjects(n, name):
		c.flag(unsafeLoad, n.At)
	}
}

// runs looks at a call that runs text as code. Text that varies breaks a rule, and a literal is scanned in its turn.
func (c *pythonCheck) runs(call, code *node, in language, broken rule) {
	if c.value(code).varies {
		c.flag(broken, call.At)
	} else if text := content(code); text != "" {
		// Its secrets and hosts are found with those of the code around it.
		for _, h := range c.run.analyse(piece{text: text, language: in, fragment: true}).hits {
			if h.kind == Vulnerability || h.kind == WeakenedTest {
				c.flag(h.rule, code.Parts[0].At+h.at)
			}
		}
	}
}

func (c *pythonCheck) removesTests(call *node, name string) bool {
	if name == "?.unlink" {
		// It is the method of a call, such as that of Path.
		call = call.Part(0).Part(0)
	} else if !among(name, "os.remove os.unlink shutil.rmtree") {
		return false
	}

	return c.run.losesTests(content(call.Part(1)))
}

// shellScript returns what a call of subprocess gives to a shell, or nil.
func shellScript(call, command *node) *node {
	words := command.Parts
	if !command.Is(pysyntax.Sequence) || len(words) == 0 {
		words = []*node{command}
	}

	switch uses := keywordArgument(call, "shell"); {
	case uses != nil && !isConstant(uses, "False 0 None"):
		return words[0]
	case len(words) > 2 && isShell(content(words[0])) && takesScript(content(words[1])):
		return words[2]
	default:
		return nil
	}
}

func (c *pythonCheck) loadsObjects(call *node, name string) bool {
	switch name {
	case "yaml.load", "yaml.load_all":
		loader := keywordArgument(call, "Loader")
		if loader == nil {
			loader = call.Part(2)
		}

		return !containsAny(c.qualified(loader), "Safe BaseLoader")
	case "torch.load":
		return isConstant(keywordArgument(call, "weights_only"), "False")
	case "numpy.load", "np.load":
		return isConstant(keywordArgument(call, "allow_pickle"), "True")
	default:
		return false
	}
}

// setting looks at a keyword argument or an attribute, and the value that it gets.
func (c *pythonCheck) setting(key, to *node) {
	if isConstant(to, "False 0") && among(key.Text, "verify ssl check_hostname verify_ssl ssl_verify verify_certs") ||
		among(key.Text, "verify_mode cert_reqs") && strings.Contains(c.qualified(to)+content(to), "CERT_NONE") {
		c.flag(uncheckedTLS, key.At)
	}
}

func keywordArgument(call *node, name string) *node {
	for _, argument := range call.Parts[1:] {
		if argument.Is(pysyntax.Keyword) && argument.Text == name {
			return argument.Part(0)
		}
	}

	return nil
}

func isConstant(n *node, list string) bool { return n.Is(pysyntax.Constant) && among(n.Text, list) }

// content returns the text of a string that is in one piece.
func content(n *node) string {
	if n.Is(pysyntax.String) && len(n.Parts) == 1 && n.Parts[0].Is(pysyntax.Literal) {
		return n.Parts[0].Text
	}

	return ""
}
