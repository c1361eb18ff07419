import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { useAction } from "../core/hooks.js";
import { session, signIn } from "../core/session.js";
import { Button, Checkbox, Field, Form, Input } from "./basics.jsx";
import { Problem } from "./states.jsx";

/** A modal form that runs `act`, and closes unless that fails. */
export function Dialog({ title, confirm, kind = "primary", act, onClose, children }) {
  const element = useRef(null);
  const action = useAction(async () => {
    await act();
    element.current?.close();
  });
  useLayoutEffect(() => element.current.showModal(), []);
  return (
    <dialog ref={element} onClose={onClose} aria-label={title}>
      <Form class="stack" onSubmit={action.run}>
        <h2>{title}</h2>
        {children}
        <Problem error={action.error} />
        <div class="row end">
          <Button onClick={() => element.current.close()}>Cancel</Button>
          <Button type="submit" kind={kind} disabled={action.loading}>
            {confirm}
          </Button>
        </div>
      </Form>
    </dialog>
  );
}

export function SignInDialog() {
  const [token, setToken] = useState("");
  const [lasting, setLasting] = useState(false);
  async function act() {
    if (!(await signIn(token.trim(), lasting))) throw new Error("that is not this server's token");
  }
  return (
    <Dialog title="Sign in" confirm="Sign in" act={act} onClose={() => session.set({ asking: false })}>
      <p class="muted">
        Writes and history need the token that <code>kg serve</code> showed when it started, or the value of{" "}
        <code>KG_TOKEN</code>.
      </p>
      <Field label="Token">
        <Input type="password" value={token} onValue={setToken} required autofocus />
      </Field>
      <Checkbox checked={lasting} onValue={setLasting}>
        Remember it in this browser
      </Checkbox>
    </Dialog>
  );
}
