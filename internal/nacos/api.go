package nacos

import (
	"net/http"
	"net/url"

	"github.com/tidwall/gjson"
)

// api has what differs between the generations of servers.
type api struct {
	name                     string
	loginPath, configPath    string
	groupName, namespaceName string

	// result is the path of what was asked for in a reply's JSON.
	result string
}

// v1 is the open API of 1.x and 2.x.
func v1() api {
	return api{"v1", "/v1/auth/login", "/v1/cs/configs", "group", "tenant", "@this"}
}

// v3 is the admin API of 3.x.
func v3() api {
	return api{"v3", "/v3/auth/user/login", "/v3/admin/cs/config", "groupName", "namespaceId", "data"}
}

// naming returns the parameters that name a configuration.
func (a api) naming(at Address) url.Values {
	values := url.Values{"dataId": {at.dataID}, a.groupName: {at.group}}
	if at.namespace != publicNamespace {
		values.Set(a.namespaceName, at.namespace)
	}

	return values
}

// reading returns the parameters of a read from the server's database. Without show=all, v1 answers from a copy that
// lags behind a write.
func (a api) reading(at Address) url.Values {
	values := a.naming(at)
	if a == v1() {
		values.Set("show", "all")
	}

	return values
}

// saysAbsent reports whether the reply to a read means that there is no such configuration.
func (a api) saysAbsent(r reply) bool {
	const resourceNotFound = 20004

	if a == v1() {
		return r.status == http.StatusOK && r.body == ""
	}

	return r.status == http.StatusNotFound && gjson.Get(r.body, "code").Int() == resourceNotFound
}
