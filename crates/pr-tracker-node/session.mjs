export { Session } from "./hosts/session.mjs";
