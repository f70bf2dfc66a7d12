/** The code is in the fragment, which no proxy's log and no chat program's preview sees. */
export const invitationLink = (hub: string, code: string): string => `${hub.replace(/\/+$/, "")}/invite#${code}`;
