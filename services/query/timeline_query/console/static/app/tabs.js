// The token lasts as long as its tab. A new tab asks the open ones for theirs, so that links open signed in.

const KEY = "timeline.token";
const channel = new BroadcastChannel(KEY);

export const keptToken = () => sessionStorage.getItem(KEY);
export const keepToken = (token) => (token ? sessionStorage.setItem(KEY, token) : sessionStorage.removeItem(KEY));
export const askOtherTabs = () => channel.postMessage({ wanted: true });
export const signOutOtherTabs = () => channel.postMessage({ signedOut: true });

export function listenToOtherTabs({ onToken, onSignOut }) {
  channel.onmessage = ({ data }) => {
    if (data.wanted && keptToken()) channel.postMessage({ token: keptToken() });
    if (data.token) onToken(data.token);
    if (data.signedOut) onSignOut();
  };
}
