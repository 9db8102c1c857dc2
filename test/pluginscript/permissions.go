package pluginscript

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/ballast-storage/ballast/test/harness"
)

var quoted = regexp.MustCompile("`([^`]+)`")

func inQuotes(text string) (words []string) {
	for _, match := range quoted.FindAllStringSubmatch(text, -1) {
		words = append(words, match[1])
	}
	return words
}

// DocumentedPermissions reads the tables under "Permissions" in the manual. A row names a set of
// permissions in bold, or commands, and then lists sets and "verbs on `resources`" between semicolons.
func DocumentedPermissions(t testing.TB) map[string][]rbacv1.PolicyRule {
	page := harness.ReadFile(t, "docs/plugin.md")
	_, section, _ := strings.Cut(string(page), "\n## Permissions\n")
	section, _, _ = strings.Cut(section, "\n## ")
	sets, commands := map[string][]rbacv1.PolicyRule{}, map[string][]rbacv1.PolicyRule{}
	for _, row := range regexp.MustCompile("(?m)^\\| ([*`].*) \\| (.*) \\|$").FindAllStringSubmatch(section, -1) {
		var rules []rbacv1.PolicyRule
		for item := range strings.SplitSeq(row[2], "; ") {
			verbs, resources, explicit := strings.Cut(item, " on ")
			if !explicit {
				require.Contains(t, sets, item)
				rules = append(rules, sets[item]...)
				continue
			}
			allowed := strings.Split(verbs, ", ")
			rules = append(rules, rbacv1.PolicyRule{APIGroups: []string{"*"}, Verbs: allowed, Resources: inQuotes(resources)})
			if strings.Contains(resources, "all of Ballast's kinds") {
				rules = append(rules,
					rbacv1.PolicyRule{APIGroups: []string{"storage.simplyblock.io"}, Verbs: allowed, Resources: []string{"*"}})
			}
		}
		sets[row[1]] = rules
		for _, command := range inQuotes(row[1]) {
			commands[command] = rules
		}
	}
	return commands
}

func grantDocumentedPermissions(t testing.TB, env *harness.Env) (users []string) {
	permissions := DocumentedPermissions(t)
	for _, command := range slices.Sorted(maps.Keys(permissions)) {
		user := strings.ReplaceAll(command, " ", "-")
		name := metav1.ObjectMeta{Name: "plugin-" + user}
		env.Create(&rbacv1.ClusterRole{ObjectMeta: name, Rules: permissions[command]}, &rbacv1.ClusterRoleBinding{
			ObjectMeta: name, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: name.Name},
			Subjects: []rbacv1.Subject{{Kind: "User", Name: user}},
		})
		users = append(users, user)
	}
	return users
}
