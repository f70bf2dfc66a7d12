import type { ComponentChildren, VNode } from "preact";
import { useEffect, useId, useLayoutEffect, useRef, useState } from "preact/hooks";
import { closeLayer, layers, openLayer } from "../state/route.ts";
import { useStore } from "../state/store.ts";

interface DialogProps {
  title: string;
  /** A panel at the side, for details, in place of a box in the middle. */
  side?: boolean;
  onClose(): void;
  children: ComponentChildren;
}

/** The browser's own modal, which keeps the focus inside, closes on Escape and gives the focus back. */
export function Dialog({ title, side, onClose, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    element?.querySelector<HTMLElement>("form :is(input, textarea, select)")?.focus();
    return () => element?.close();
  }, []);
  return (
    <dialog
      ref={dialog}
      class={side ? "side" : undefined}
      closedby={side ? "any" : undefined}
      aria-labelledby={heading}
      onClose={({ currentTarget }) => currentTarget.isConnected && onClose()}
    >
      <header>
        <h2 id={heading}>{title}</h2>
        <button type="button" class="quiet" aria-label="Close" onClick={onClose}>
          ✕
        </button>
      </header>
      <div class="stack">{children}</div>
    </dialog>
  );
}

/** The history outlives a reload, so a counter would name another dialog then. */
export const newLayerName = (): string => Math.random().toString(36);

interface DialogButtonProps {
  label: string;
  /** Also the button's name, where several have one label. */
  title?: string;
  look?: string;
  side?: boolean;
  children(close: () => void): ComponentChildren;
}

/** A button and the dialog that it opens, which Back closes. */
export function DialogButton({ label, title = label, look, side, children }: DialogButtonProps): VNode {
  const [name] = useState(newLayerName);
  const open = useStore(layers).includes(name);
  const close = (): void => closeLayer(name);
  useEffect(() => close, []);
  return (
    <>
      <button
        type="button"
        class={look}
        aria-label={title.startsWith(label) ? title : undefined}
        onClick={() => openLayer(name)}
      >
        {label}
      </button>
      {open && (
        <Dialog title={title} side={side} onClose={close}>
          {children(close)}
        </Dialog>
      )}
    </>
  );
}
