import { useState } from "preact/hooks";
import { Icon } from "./basics.jsx";
import { Empty } from "./states.jsx";

export function FileButton({ icon, kind = "", onFiles, children, ...rest }) {
  function chosen({ target }) {
    if (target.files.length) onFiles([...target.files]);
    target.value = "";
  }
  return (
    <label class={`button ${kind}`}>
      {icon && <Icon of={icon} />}
      {children}
      <input type="file" onChange={chosen} {...rest} />
    </label>
  );
}

export function FileDrop({ onFiles, disabled, ...words }) {
  const [over, setOver] = useState(false);
  function dropped(event) {
    event.preventDefault();
    setOver(false);
    if (!disabled && event.dataTransfer.files.length) onFiles([...event.dataTransfer.files]);
  }
  return (
    <div
      class={over ? "drop over" : "drop"}
      onDragOver={(event) => (event.preventDefault(), setOver(true))}
      onDragLeave={() => setOver(false)}
      onDrop={dropped}
    >
      <Empty
        {...words}
        actions={
          <FileButton kind="primary" multiple disabled={disabled} onFiles={onFiles}>
            Choose files
          </FileButton>
        }
      />
    </div>
  );
}
