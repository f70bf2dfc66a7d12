import { type ComponentChildren, render } from "preact";
import { Declined } from "../api/use-action.ts";
import { closeLayer, layers, openLayer } from "../state/route.ts";
import { Dialog, newLayerName } from "./dialog.tsx";

interface Question {
  title: string;
  /** The label of the button that goes ahead. */
  label: string;
  text: ComponentChildren;
}

/** Asks in the middle of an action. If the user declines, the action ends there, with no error shown. */
export function askFirst({ title, label, text }: Question): Promise<void> {
  const name = newLayerName();
  const holder = document.body.appendChild(document.createElement("div"));
  const close = (): void => closeLayer(name);
  openLayer(name);
  return new Promise((resolve, reject) => {
    const stop = layers.listen(() => {
      if (layers.value.includes(name)) return;
      stop();
      render(null, holder);
      holder.remove();
      reject(new Declined());
    });
    function accept(): void {
      resolve();
      close();
    }
    render(
      <Dialog title={title} onClose={close}>
        {typeof text === "string" ? <p>{text}</p> : text}
        <div class="row">
          <button type="button" class="danger" onClick={accept}>
            {label}
          </button>
          <button type="button" onClick={close}>
            Cancel
          </button>
        </div>
      </Dialog>,
      holder,
    );
  });
}
