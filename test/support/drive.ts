/** Takes a plan to its end, and answers each step with the action of that name. */
export function drive(plan, actions) {
  for (let step = plan.next(); !step.done; ) {
    step = plan.next(actions[step.value.action](step.value.request));
  }
}
