package apiserver

import (
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // A time zone must be judged alike on every machine.

	"github.com/robfig/cron/v3"
	batchv1 "k8s.io/api/batch/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/flotilla-oam/flotilla/internal/input"
)

func jobRules() map[reflect.Type]Rule {
	indexed := is("completionMode", "Indexed")
	return map[reflect.Type]Rule{
		reflect.TypeFor[batchv1.Job](): All(
			when(not(is("spec.manualSelector", true)), nameAtMost(validation.LabelValueMaxLength, "its pods get it as the label "+batchv1.JobNameLabel)),
			when(is("spec.completionMode", "Indexed"), namesItsPods),
			At("spec", when(is("manualSelector", true), neededFor("manualSelector", "selector"), selectsOwnPods),
				when(not(is("manualSelector", true)), At("selector", when(func(selector any) bool { return len(mapAt(selector, "matchLabels")) > 0 },
					refuse("matchLabels", "the server makes a Job's selector; remove it, or set manualSelector: true"))))),
		),
		reflect.TypeFor[batchv1.JobSpec](): All(
			At("parallelism", notNegative), At("completions", notNegative), At("activeDeadlineSeconds", notNegative), At("backoffLimit", notNegative),
			At("ttlSecondsAfterFinished", notNegative), At("backoffLimitPerIndex", notNegative), At("maxFailedIndexes", notNegative),
			mountsFindVolumes("template.spec"),
			when(is("template.spec.restartPolicy", "", "Always"), refuse("template.spec.restartPolicy", "must be OnFailure or Never in a Job; set one")),
			when(indexed, when(has("parallelism"), neededFor("completionMode: Indexed", "completions")), At("parallelism", between(0, 100_000))),
			when(not(indexed), forbidden("unless completionMode is Indexed", "backoffLimitPerIndex", "maxFailedIndexes", "successPolicy")),
			when(has("maxFailedIndexes"), neededFor("maxFailedIndexes", "backoffLimitPerIndex")),
			when(has("podFailurePolicy"),
				when(is("template.spec.restartPolicy", "OnFailure"), refuse("template.spec.restartPolicy", "must be Never with a podFailurePolicy")),
				At("podReplacementPolicy", OneOf("Failed")), failureRulesFit),
		),
		reflect.TypeFor[batchv1.PodFailurePolicyRule]():                   exactlyOne("onExitCodes", "onPodConditions"),
		reflect.TypeFor[batchv1.PodFailurePolicyOnPodConditionsPattern](): All(At("type", labelKey), At("status", OneOf("True", "False", "Unknown"))),
		reflect.TypeFor[batchv1.PodFailurePolicyOnExitCodesRequirement](): All(
			when(func(codes any) bool {
				return is("operator", "In")(codes) && slices.Contains(list(codes, "values"), any(int64(0)))
			},
				refuse("values", "exit code 0 is not a failure; remove it")),
			when(func(codes any) bool { return !slices.IsSortedFunc(list(codes, "values"), compareNumbers) }, refuse("values", "must be in ascending order; sort them"))),

		reflect.TypeFor[batchv1.CronJob](): nameAtMost(52, "its Jobs get it and a time as their name"),
		reflect.TypeFor[batchv1.CronJobSpec](): All(
			At("schedule", textThat(isSchedule, `not a schedule; write one such as "0 3 * * *", with any time zone in timeZone`)),
			Present("timeZone", textThat(isTimeZone, "not a time zone; write one such as Europe/Paris")),
			At("startingDeadlineSeconds", notNegative), At("successfulJobsHistoryLimit", notNegative), At("failedJobsHistoryLimit", notNegative),
			At("jobTemplate.spec", forbidden("in a CronJob", "selector"), when(is("manualSelector", true), forbidden("in a CronJob", "manualSelector"))),
		),
	}
}

func compareNumbers(a, b any) int {
	x, _ := a.(int64)
	y, _ := b.(int64)
	return int(x - y)
}

// namesItsPods checks that the name of an indexed Job gives each of its pods a valid host name.
func namesItsPods(job any) []input.FieldError {
	last := max(number(job, "spec.completions"), 1) - 1
	if !is("spec.completions", int64(0))(job) && len(validation.IsDNS1123Label(text(job, "metadata.name")+"-"+strconv.FormatInt(last, 10))) > 0 {
		return problemAt("metadata.name", "with an index it becomes each pod's host name, so together they must be %s", labelFormat)
	}
	return nil
}

func failureRulesFit(spec any) []input.FieldError {
	var containers []string
	for _, container := range slices.Concat(list(spec, "template.spec.initContainers"), list(spec, "template.spec.containers")) {
		containers = append(containers, text(container, "name"))
	}
	return Each("podFailurePolicy.rules",
		At("onExitCodes", Present("containerName", OneOf(containers...))),
		when(is("action", "FailIndex"), when(func(any) bool { return !has("backoffLimitPerIndex")(spec) },
			refuse("action", "FailIndex needs backoffLimitPerIndex; set that, or use another action"))),
	)(spec)
}

func isSchedule(schedule string) bool {
	// The API server keeps a time zone in an existing schedule, although it refuses one in a new schedule. The parser
	// panics on a schedule that has only a zone.
	if strings.Contains(schedule, "TZ=") {
		_, schedule, _ = strings.Cut(schedule, " ")
	}
	if strings.Contains(schedule, "TZ=") {
		return false
	}
	_, err := cron.ParseStandard(strings.TrimSpace(schedule))
	return err == nil
}

func isTimeZone(name string) bool {
	_, err := time.LoadLocation(name)
	return err == nil && name != "" && !strings.EqualFold(name, "Local")
}
